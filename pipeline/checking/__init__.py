"""Comparing one output with its answer key, case by case."""
