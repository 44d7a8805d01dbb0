"""Exact path-dependent TreeSHAP. It needs Numba, so import it only when it is wanted."""
