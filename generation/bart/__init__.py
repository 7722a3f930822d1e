"""BART without padding: one implementation for training, scoring and decoding."""
