"""Imports models that were fitted elsewhere, exactly as they are. Each library has a folder."""
