"""Speed and quality measurements. None of this is a test."""
