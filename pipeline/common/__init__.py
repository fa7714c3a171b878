"""What every package needs: errors, wording and system-specific calls."""
