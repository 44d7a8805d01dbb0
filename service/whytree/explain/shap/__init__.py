"""Exact path-dependent TreeSHAP. Only this folder needs Numba."""
