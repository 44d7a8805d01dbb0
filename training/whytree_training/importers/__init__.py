"""Serves a model that was fitted elsewhere, exactly as it is. A folder for each library."""
