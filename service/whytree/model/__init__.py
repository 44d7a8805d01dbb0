"""What a model is: its columns, its conditions, its tree and its description."""
