"""From tests to answers: solving files, validating them, and generating new ones."""
