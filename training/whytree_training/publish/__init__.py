"""Turns a fitted tree into a model file, and checks the file against that tree."""
