"""The Typer command line: it parses the options, calls one command, and prints."""
