"""The data that passes between the roles: cases, their outcomes, and labels."""
