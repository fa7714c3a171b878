"""Hand-ins, rosters, feedback and the gradebook."""
