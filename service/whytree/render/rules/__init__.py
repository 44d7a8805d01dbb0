"""The whole tree in each rule format."""
