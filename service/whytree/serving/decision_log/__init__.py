"""The decision log: a line for each answered request, written before its answer is sent."""
