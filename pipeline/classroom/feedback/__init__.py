"""What each student is told."""
