"""Picklable descriptions of solvers, and the Problem that each stands for."""
