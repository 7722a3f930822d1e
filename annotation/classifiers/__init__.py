"""The text classifier, the decision tree, their ensemble, and the labels that it gives."""
