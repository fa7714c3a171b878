"""Reads a count, then that many integers on one line, and prints the largest."""

input()
print(max(map(int, input().split())))
