"""What an analyst reads: the training report and the study."""
