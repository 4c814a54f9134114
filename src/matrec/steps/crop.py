"""From a source to a packed store of images."""

import sys
from dataclasses import replace
from pathlib import Path

from matrec.core.levels import Levels
from matrec.core.settings import parse
from matrec.data.catalogue import check_content
from matrec.data.pack import pack
from matrec.data.settings import CropSettings, FileSettings, VirtualSettings
from matrec.data.store import Store
from matrec.plan.job import Job
from matrec.steps.download import locate
from matrec.steps.inputs import KEY_FILE, Inputs, Seconds


def run(job: Job, inputs: Inputs, out: Path) -> Seconds:
    seconds = pack_images(job, out, inputs.paths.get("download"))
    (out / KEY_FILE).write_text(Store(out).digest, encoding="utf-8")
    return {"read": seconds} if job.settings["role"] == "images" else {}


def pack_images(job: Job, out: Path, downloads: Path | None = None, levels: Levels | None = None) -> float:
    """Write the store, say how the source was read, and return the seconds that one photo took."""
    settings = job.settings
    dataset, crop = settings["dataset"], parse(CropSettings, settings["crop"])
    seconds = pack(
        dataset,
        locate(dataset, settings["source"] and Path(settings["source"]), downloads),
        out,
        crop=crop if settings["role"] == "images" else replace(crop, masks=False),
        virtual=parse(VirtualSettings, settings.get("virtual", {})),
        seed=settings.get("seed", 0),
        labelled=settings["labelled"],
        levels=levels,
        files=parse(FileSettings, settings.get("files", {})),
    )
    store = Store(out)
    check_content(dataset, store.labels.tolist())
    print(store.summary, file=sys.stderr)
    return seconds
