"""What a model answers: arrays for a batch, and a typed result for each row."""
