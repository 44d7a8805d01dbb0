"""Turns a table of cells into typed columns, a target and a split."""
