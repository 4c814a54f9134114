"""Runs jobs, and finds the outputs that need no run."""

import shutil
from pathlib import Path

from matrec.core.files import atomic
from matrec.plan.job import Job
from matrec.plan.memo import digest
from matrec.steps import cache
from matrec.steps.inputs import KEY_FILE, SPLITS_FILE, Inputs

STORES = "crop", "crop_masks"


class Runner:
    """Works among the outputs under `root`. What it lacks goes into the user's cache, or into `scratch`.

    A step is a module with `run(job, inputs, out)`, which fills the folder `out` and may return the
    seconds that it spent, by name.
    """

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch = root, scratch
        self._stores: dict[str, Path] = {}
        self._hashes: dict[Path, str] = {}

    def make(self, job: Job) -> None:
        """Write a stage's own output. Another row's is copied if it is the same."""
        out = self.root / job.output
        if twin := self._beside(job, self.key(job)):
            with atomic(out, folder=True) as draft:
                shutil.copytree(twin, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
        else:
            self._run(job, out)

    def find(self, job: Job) -> Path:
        """The job's output, which is made only if it is nowhere to be had."""
        if job.code is None:
            return self.root / job.output
        if job.step in STORES:  # only reading a source shows what it holds
            if (name := digest(job.settings)) not in self._stores:
                self._stores[name] = self._run(job, self.scratch / f"{job.name}-{name}")
            return self._stores[name]
        key = self.key(job)
        kept, fresh = cache.output_folder(key), self.scratch / key
        if found := self._beside(job, key) or next(filter(cache.touch, (kept, fresh)), None):
            return found
        self._run(job, fresh)
        return cache.keep(fresh, kept) if _worth_keeping(job) else fresh

    def inputs(self, job: Job) -> Inputs:
        paths = {name: self.find(other) for name, other in job.inputs.items()}
        hashes = {name: self.hash(other) for name, other in job.inputs.items()}
        return Inputs(paths, hashes, job.key(hashes))

    def key(self, job: Job) -> str:
        return job.key({name: self.hash(other) for name, other in job.inputs.items()})

    def hash(self, job: Job) -> str:
        """What later jobs know of an output. Images and splits count by content, whatever led to them."""
        if job.code and job.step not in (*STORES, "split"):
            return self.key(job)
        if (folder := self.find(job)) not in self._hashes:
            text = (folder / (SPLITS_FILE if job.step == "split" else KEY_FILE)).read_text(encoding="utf-8")
            self._hashes[folder] = digest(text) if job.step == "split" else text
        return self._hashes[folder]

    def _beside(self, job: Job, key: str) -> Path | None:
        own = self.root / job.output
        keys = own.parent.glob(f"*/{KEY_FILE}") if "/" in job.output else own.glob(KEY_FILE)
        return next((file.parent for file in sorted(keys) if file.read_text(encoding="utf-8") == key), None)

    def _run(self, job: Job, out: Path) -> Path:
        inputs = self.inputs(job)
        with atomic(out, folder=True) as draft:
            seconds = job.module().run(job, inputs, draft)
            if not (draft / KEY_FILE).exists():  # `crop` writes the hash of its images there
                (draft / KEY_FILE).write_text(inputs.key, encoding="utf-8")
        if seconds:
            cache.save_timings((out / KEY_FILE).read_text(encoding="utf-8"), seconds, inputs.hashes.values())
        return out


def _worth_keeping(job: Job) -> bool:
    """Samples are pieces of the user's photos, and what learns nothing is already kept photo by photo."""
    return job.step != "sample" and not (job.step == "extract" and "splits" not in job.inputs)
