"""Judges a saved model on new rows: its scores, their drift, groups, and another version."""
