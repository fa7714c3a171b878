"""Run folders: table schemas, whole-or-nothing writes, and reading runs back."""
