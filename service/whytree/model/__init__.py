"""What a model is, how its file is laid out, and how a row finds its leaf."""
