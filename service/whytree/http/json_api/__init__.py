"""The door for whytree's own JSON routes."""
