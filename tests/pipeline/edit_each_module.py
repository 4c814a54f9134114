"""Run in a project: edits each source module in turn, and prints the stages whose jobs change."""

import json
from pathlib import Path

from matrec.params import load_params
from matrec.plan import code
from stages.plan import stage_jobs


def jobs(params):
    code.code_of.cache_clear()
    return {"/".join(file.with_suffix("").parts[2:]): job for file, job in stage_jobs(params)}


params = load_params(Path("params.yaml"))
before, reached = jobs(params), {}
for file in sorted(Path("src/matrec").rglob("[!_]*.py")):
    text = file.read_bytes()
    file.write_bytes(text + b"EDITED = 1\n")
    module = ".".join(file.with_suffix("").parts[1:])
    reached[module] = [name for name, job in jobs(params).items() if job != before[name]]
    file.write_bytes(text)
print(json.dumps(reached))
