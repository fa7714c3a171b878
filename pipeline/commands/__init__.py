"""A module for each command. They print nothing, and are the Python interface."""
