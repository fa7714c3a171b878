"""Checks a whole package: its inputs, its answers, and what its solutions promise."""
