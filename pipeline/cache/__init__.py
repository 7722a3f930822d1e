"""Results stored by content: digests, the store, and freeing space in it."""
