"""Where a data set's images are: in the user's copy, or in a download."""

import shutil
from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.core.files import cache_folder
from matrec.data.catalogue import DATASETS
from matrec.plan.job import Job
from matrec.steps.inputs import Inputs


def run(job: Job, inputs: Inputs, out: Path) -> None:
    """Copy the archive from the user's cache, where it outlives a rerun, unless none is needed."""
    if not job.settings["has_source"] and (archive := locate(job.settings["dataset"], None)):
        shutil.copy(archive, out)


def locate(dataset: str, source: Path | None, downloads: Path | None = None) -> Path | None:
    """The user's copy, or None if the images are rendered, or else the archive, fetched if it is missing.

    The archive is looked for in `downloads`, by default in the user's cache.
    """
    if DATASETS[dataset].synthetic:
        if source:
            raise MatrecError(
                f"The {dataset} data set is rendered, and would ignore the source {source}. "
                "Set dataset=folder to use those images."
            )
        return None
    if source is None and dataset == "folder":
        raise MatrecError("dataset=folder needs a source: a folder or an archive of your images.")
    if source:
        return source
    from matrec.data.download import download

    return download(dataset, downloads or cache_folder() / "downloads")
