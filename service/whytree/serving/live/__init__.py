"""Keeps the models being served in step with their folder."""
