"""Labels: reading label files and Label Studio exports, resolving votes, and agreement."""
