"""The rules as one SQL CASE expression."""
