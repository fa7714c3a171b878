"""A module per command. Jobs join the other packages and print nothing."""
