"""Quinlan's ID3 and C4.5."""
