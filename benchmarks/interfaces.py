"""One comparison, from files to the report, through Python, the command line and DVC."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2

from benchmarks.harness import best_seconds, in_new_process, photos, seconds, tiles
from matrec.core.images import Image, LazyImages

ROOT = Path(__file__).parents[1]
SETTINGS = (
    "dataset=folder",
    "splits.count=1",
    "splits.specimen=none",
    "methods.descriptors=[lbp-u2]",
    "methods.deep=[]",
    "sample.samples=20000",
)
call = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)


def large_photos(count: int) -> Sequence[Image]:
    return LazyImages(
        lambda photo: cv2.resize(photo, (4000, 3000), interpolation=cv2.INTER_CUBIC), photos(count)
    )


INPUTS: dict[str, tuple[Callable[[], Sequence[Image]], tuple[str, ...]]] = {
    "500 tiles": (partial(tiles, 500), ()),
    "500 photos": (partial(photos, 500), ()),
    "40 photos of 12 megapixels": (partial(large_photos, 40), ()),
    "50,000 tiles, lbp-u2 and the linear SVM only": (
        partial(tiles, 50_000),
        ("methods.s3c=[]", "classify.classifiers=[linear]"),
    ),
}


def through_python(settings: list[str], work: Path) -> float:
    from matrec.commands.evaluate import evaluate
    from matrec.params import load_params

    os.environ["MATREC_CACHE"] = str(work / "python-cache")
    return seconds(evaluate, load_params(None, settings), work / "python")


def through_command(settings: list[str], work: Path) -> float:
    return _command(work, "evaluate", "--out", work / "cli", *(f"--set={setting}" for setting in settings))


def through_dvc(settings: list[str], work: Path) -> float:
    checkout = work / "checkout"
    shutil.copytree(
        ROOT, checkout, ignore=shutil.ignore_patterns(".venv", "artifacts", "cache", "tmp", ".*_cache")
    )
    command = ["dvc", "exp", "run", *(f"--set-param={setting}" for setting in settings)]
    return seconds(
        partial(call, command, cwd=checkout, env=os.environ | {"MATREC_CACHE": str(work / "dvc-cache")})
    )


def _command(work: Path, *words: object) -> float:
    environment = os.environ | {"MATREC_CACHE": str(work / "cli-cache")}
    return seconds(partial(call, [sys.executable, "-m", "matrec", *map(str, words)], env=environment))


def write_classes(images: Sequence[Image], folder: Path) -> None:
    for index, image in enumerate(images):
        (parent := folder / f"class-{index * 10 // len(images)}").mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(parent / f"{index}.jpg"), image[..., ::-1])


def cell(function: Callable[..., float], *arguments: object) -> str:
    elapsed, peak = in_new_process(function, *arguments)
    return f"{elapsed:.1f} s, {peak:.0f} MB"


def run() -> Iterator[dict[str, object]]:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, (make, changes) in INPUTS.items():
        with tempfile.TemporaryDirectory() as temporary:
            work = Path(temporary)
            write_classes(make(), work / "photos")
            settings = [*SETTINGS, f"source={work / 'photos'}", *changes]
            ways = {"Python": through_python, "Command line": through_command, "DVC": through_dvc}
            yield {"Job": f"Compare on {name}"} | {
                key: cell(way, settings, work) for key, way in ways.items()
            }
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        write_classes(photos(1000), work / "photos")
        for job, words in {
            "`train` on 1000 photos, default method": ("train", work / "photos", "--out", work / "model"),
            "`predict` 100 photos with it": ("predict", work / "model", work / "photos/class-0"),
        }.items():
            yield {"Job": job, "Command line": cell(_command, work, *words)}
        yield {"Job": "`--help`", "Command line": f"{min(_command(work, '--help') for _ in range(3)):.2f} s"}
    idle = best_seconds(partial(call, ["dvc", "repro"], cwd=ROOT))
    yield {"Job": "The default `dvc repro`, with nothing to do", "DVC": f"{idle:.2f} s"}
