"""Imports a fitted scikit-learn tree or pipeline."""
