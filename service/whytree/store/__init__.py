"""The model file, and the folder of versions."""
