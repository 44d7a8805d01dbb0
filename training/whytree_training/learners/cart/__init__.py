"""CART: grown by scikit-learn, or on a large table from histograms."""
