"""Ways to grow, prune and choose a tree of `TrainingNode`s. Start reading at `fit.py`."""
