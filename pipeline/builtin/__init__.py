"""The built-in problems, March and Bloxorz."""
