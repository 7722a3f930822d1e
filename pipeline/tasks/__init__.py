"""The stages, grouped by what they work on. Each imports its library only when it builds."""
