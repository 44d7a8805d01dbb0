"""What a long-running service needs, whatever its protocol."""
