"""From cells, in whatever form they arrive, to the matrix that a tree reads."""
