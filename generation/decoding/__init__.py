"""Greedy, beam and sampled search over one decoder, or over several in step."""
