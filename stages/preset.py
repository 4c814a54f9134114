"""Run a preset as a DVC experiment: python -m stages.preset presets/NAME.yaml [options of dvc exp run]."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from matrec.core.program import as_program
from matrec.params import flatten, load_params

MACHINE_KEYS = ("device", "weights", "runtime.")  # these stay as the user set them


def overrides(preset: Path, current: Path) -> list[str]:
    """The -S options that turn the current params into the defaults with the preset over them."""
    wanted, present = flatten(load_params(preset).plain()), flatten(yaml.safe_load(current.read_bytes()))
    changed = [key for key in wanted if wanted[key] != present.get(key) and not key.startswith(MACHINE_KEYS)]
    # Other variants may stay, which spares a rerun, but a variant of the preset keeps no setting of its own.
    ours = {key.rpartition(".")[0] for key in wanted if key.startswith("variants.")}
    stale = [key for key in present if key not in wanted and key.rpartition(".")[0] in ours]
    stale += [key for key in changed if isinstance(present.get(key), dict)]  # -S would merge into these
    settings = [f"~{key}" for key in stale] + [f"++{key}={_literal(wanted[key])}" for key in changed]
    return [word for setting in settings for word in ("-S", setting)]


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_literal(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


if __name__ == "__main__":
    with as_program():
        options = overrides(Path(sys.argv[1]), Path("params.yaml"))
        sys.exit(subprocess.run(["dvc", "exp", "run", *options, *sys.argv[2:]], check=False).returncode)
