"""From a file as people save it to a frame of cells, and from scored rows to a file."""
