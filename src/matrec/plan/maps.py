"""The jobs of a run on masks. They fill the same stages as those of a run on class folders."""

from dataclasses import fields, replace
from typing import Any

from matrec.core.errors import MatrecError
from matrec.core.settings import values_of
from matrec.data.catalogue import DATASETS
from matrec.maps.settings import MaskSettings, SegmentSettings, no_dense_features
from matrec.params import Params, Row
from matrec.plan.code import code_of
from matrec.plan.graph import Plan
from matrec.plan.job import Job


class MapPlan(Plan):
    def __init__(self, params: Params, rows: list[Row], watch: bool = False) -> None:
        if DATASETS[params.general.dataset].synthetic:
            raise MatrecError("masks needs your own photos. Set dataset=folder, and source to their folder.")
        for row in rows:
            if row.method.family in ("deep", "combined"):
                raise no_dense_features(row.name)
        super().__init__(params, rows, watch)

    def images(self, labelled: bool = True) -> Job:
        job = super().images(labelled=False)
        crop = job.settings["crop"] | {"max_side": 0, "tiles": 0, "masks": False}
        return _as(
            "crop_masks", job, settings=job.settings | {"crop": crop, "maps": self._part(MaskSettings)}
        )

    def features(self, row: Row) -> Job:
        """Only S3C's dictionaries are kept. Dense features are computed where they are used."""
        job = super().features(row)
        kept = {name: other for name, other in job.inputs.items() if name == "dictionaries"}
        return _as("idle", job, recipe=None, inputs=kept)

    def result(self, row: Row) -> Job:
        inputs = {"images": self._images, "splits": self.splits()} | self.features(row).inputs
        job = Job("segment", f"results/{row.name}", None, self._segmenting(), self.recipe(row), inputs)
        return _as("segment", job)

    def report(self, rows: list[Row]) -> Job:
        return _as("report_maps", super().report(rows))

    def model(self, row: Row, classifier: str, precision: float = 0.0) -> Job:
        if classifier != "auto":
            raise MatrecError("A map classifies its pixels by itself. Leave the classifier out.")
        if precision:
            raise MatrecError(
                "A precision is for whole photos. Leave it out, and give predict a --threshold."
            )
        settings = {"method": row.name, "crop": self._images.settings["crop"]} | self._segmenting()
        return _as("export_map", super().model(row, classifier), settings=settings)

    def _segmenting(self) -> dict[str, Any]:
        return {"segment": self._part(SegmentSettings) | {"seed": self.general.seed}}

    def _part(self, kind: type) -> dict[str, Any]:
        values = {field.name: values_of(self.params["maps"])[field.name] for field in fields(kind)}
        if "legend" in values:  # as a job's file will hold it
            values["legend"] = {str(key): name for key, name in values["legend"].items()}
        return values

    def _keys(self, rows: list[Row]) -> set[str]:
        return super()._keys(rows) - {"classify"}


def _as(step: str, job: Job, **changes: Any) -> Job:
    """The job in the same place, done by another step."""
    return replace(job, step=step, code=code_of(f"matrec.steps.{step}"), **changes)
