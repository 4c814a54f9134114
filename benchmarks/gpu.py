"""Runs the tests that need a CUDA card, then times it, and prints the table. It needs no dvc or photos."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import deep, s3c
from benchmarks.__main__ import as_row
from benchmarks.harness import PHOTOS_VARIABLE, Ratio, photos, seconds
from benchmarks.pages import markdown_table
from matrec.core.device import describe_device
from matrec.core.errors import MatrecError
from matrec.core.runtime import use_runtime
from matrec.s3c.estimator import S3C

ROOT = Path(__file__).parents[1]
TEST_SECONDS = 240  # half of the eight minutes that the whole command may take


def tests_pass() -> bool:
    files = [file for file in sorted(ROOT.glob("tests/**/test_*.py")) if "needs a GPU" in file.read_text()]
    try:
        return not subprocess.call(
            [sys.executable, "-m", "pytest", "-q", *files], cwd=ROOT, timeout=TEST_SECONDS
        )
    except subprocess.TimeoutExpired:
        print(f"The tests were stopped after {TEST_SECONDS} s.")
        return False


def run(device: str) -> Iterator[Ratio]:
    images = photos(128) * 8
    estimator = S3C(patch=12, device=device)
    sample, times = estimator.sample(images), {}
    for name in ("cpu", device):
        with use_runtime(workers=2):
            S3C(patch=4, samples=64, device=name).fit(images[:1])  # compiles the kernels
            times[name] = seconds(estimator.set_params(device=name).learn, sample)
        print(f"Held-out bound on {name}: {max(estimator.history_['bound']):.1f}", flush=True)
    yield Ratio("Learn a dictionary and its encoder", "matrec on two cores", times["cpu"], times[device], "s")
    yield from s3c.compare(estimator, images)
    yield deep.frozen_features(device, "half", 256)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--photos", type=Path, help="a folder of real photos; synthetic ones otherwise")
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    if options.photos:
        os.environ[PHOTOS_VARIABLE] = str(options.photos.resolve())
    try:
        print(describe_device(options.device), flush=True)
    except MatrecError as error:
        parser.error(str(error))
    passed, rows = tests_pass(), []
    try:
        for result in run(options.device):
            rows += [as_row(result)]
    finally:
        print(markdown_table(rows))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
