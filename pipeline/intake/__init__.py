"""From paths and archives to decoded files, and from inputs to their answer files."""
