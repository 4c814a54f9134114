"""From photos and their masks to a packed store of both."""

import sys
from pathlib import Path
from typing import Any

from matrec.core.errors import MatrecError
from matrec.core.fingerprint import fingerprint
from matrec.core.settings import parse
from matrec.data.layouts import open_source
from matrec.data.settings import CropSettings, FileSettings
from matrec.maps.settings import MaskSettings
from matrec.maps.store import MaskStore, pack_masked
from matrec.plan.job import Job
from matrec.steps.download import locate
from matrec.steps.inputs import KEY_FILE, Inputs


def run(job: Job, inputs: Inputs, out: Path) -> None:
    store = pack_photos(job, out, inputs.paths.get("download"))
    print(store.summary, store.describe(), file=sys.stderr)
    check_classes(store)
    key = fingerprint(store.digest, store.mask_hashes, store.classes, store.legend)
    (out / KEY_FILE).write_text(key, encoding="utf-8")


def pack_photos(job: Job, out: Path, downloads: Path | None = None, *of_model: Any) -> MaskStore:
    """`of_model` are the last arguments of `pack_masked`."""
    settings, masks = job.settings, Path(job.settings["masks"])
    source = locate(settings["dataset"], settings["source"] and Path(settings["source"]), downloads)
    crop, values = parse(CropSettings, settings["crop"]), parse(MaskSettings, settings["maps"])
    with open_source(settings["dataset"], source, False, parse(FileSettings, settings["files"])) as found:
        in_source = source and masks.exists() and masks.samefile(source)  # which may be an archive
        return pack_masked(found, found.root if in_source else masks, out, crop, values, *of_model)


def check_classes(store: MaskStore) -> None:
    if len(store.classes) < 2:
        raise MatrecError(
            f"The masks show {f'only the class {store.classes[0]}' if len(store.classes) else 'no class'}. "
            "Paint at least two, of which one may be the background."
        )
