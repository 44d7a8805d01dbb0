"""One tree that imitates an ensemble."""
