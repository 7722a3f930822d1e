"""Corpora, labels, Label Studio, and the ensemble that labels a whole corpus."""
