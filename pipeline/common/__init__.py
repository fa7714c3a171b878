"""What every package needs: errors, diagnostics, progress, wording and system calls."""
