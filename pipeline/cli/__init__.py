"""The command line: options in, one job, print."""
