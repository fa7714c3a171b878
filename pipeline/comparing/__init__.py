"""Holding solvers to each other: first their answers, then their times."""
