"""The Problem interface and the built-in problems."""
