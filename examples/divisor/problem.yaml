# For each of T composite numbers, print any divisor but 1 and the number itself.
problem_format_version: 2025-09
name: Divisor
limits:
  time_limit: 1
