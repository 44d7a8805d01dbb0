"""Evaluates trees for an analyst: the training report, its warnings, and the study."""
