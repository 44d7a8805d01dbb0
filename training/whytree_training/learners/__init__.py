"""Ways to grow, prune and choose a tree. All of them work on one draft tree."""
