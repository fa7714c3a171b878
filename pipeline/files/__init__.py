"""Finding users' files in folders and archives, and reading them as text."""
