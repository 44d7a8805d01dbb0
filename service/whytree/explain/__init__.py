"""A leaf in words: its reasons, its summary, and what would change the answer."""
