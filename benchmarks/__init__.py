"""Benchmarks. Each times casewise and a baseline in turn, and reports the ratio."""
