"""Statistics on a run, and the HTML report."""
