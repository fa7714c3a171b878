"""casewise: solve, grade and time competitive-programming test data, case by case."""

__version__ = "0.1.0"
