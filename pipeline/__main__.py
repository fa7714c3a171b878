"""`python -m pipeline`."""

import os
import sys

# `-m` puts the current folder on the path, where a student's `random.py` would shadow Python's.
if not sys.flags.safe_path and not os.path.isdir(os.path.join(sys.path[0], "pipeline")):  # noqa: PTH112, PTH118
    del sys.path[0]

from pipeline.cli.main import main

main()
