"""Explains a forest or a boosted model: reasons from contributions, paths, and changes."""
