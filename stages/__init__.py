"""One script for each DVC stage. `plan` writes a job for each of the others, and they run it."""

import sys
from pathlib import Path

# The src/ beside these scripts, not the installed one: a queued experiment must run its own code.
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))
