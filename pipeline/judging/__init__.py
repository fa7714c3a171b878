"""Answer keys, running submissions on tests, scoring, and shrinking a failure."""
