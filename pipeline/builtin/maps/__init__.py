"""What the built-in map problems share."""
