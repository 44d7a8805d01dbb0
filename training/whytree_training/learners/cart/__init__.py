"""CART, grown by scikit-learn."""
