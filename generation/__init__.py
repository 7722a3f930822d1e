"""The relevance-guided generator: its model, training, decoding and scores."""
