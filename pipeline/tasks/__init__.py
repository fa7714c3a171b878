"""The Task that stands for a problem, its roles, and a reader for each way to give one."""
