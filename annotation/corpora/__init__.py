"""Dialogue corpora: finding, downloading and reading them, and cutting them into triples."""
