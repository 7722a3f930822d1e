"""The product against tuned stock code, on the same real triples."""
