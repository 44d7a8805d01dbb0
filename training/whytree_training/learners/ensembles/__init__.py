"""Fits forests and boosted trees with scikit-learn."""
