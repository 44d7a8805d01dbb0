"""From a finished draft to a checked model file."""
