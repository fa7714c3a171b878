"""The ways in which submissions can be laid out. The options import this, so it stays light."""

from typing import Literal

# With `folders`, each child folder, archive or loose file is a submission; with `files`, each file.
Layout = Literal[
    "auto", "folders", "files", "single", "moodle", "canvas", "gradescope", "blackboard",
    "brightspace", "github", "icpc",
]  # fmt: skip
