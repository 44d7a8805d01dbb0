"""Reads a file or a frame as a table of cells, and writes scored rows to a file."""
