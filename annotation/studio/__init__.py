"""An annotation campaign in Label Studio: the server, publishing, fetching, review and restore."""
