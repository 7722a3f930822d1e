"""Scores of replies. Counts are kept per sentence, so that resampling them is cheap."""
