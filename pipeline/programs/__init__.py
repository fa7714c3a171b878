"""Compiling and running one program under limits, with or without bubblewrap."""
