"""Serves a scikit-learn tree that was fitted elsewhere, exactly as it is."""
