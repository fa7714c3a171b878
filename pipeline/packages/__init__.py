"""Problem packages: each setting that can change a verdict is obeyed, or refused by name."""
