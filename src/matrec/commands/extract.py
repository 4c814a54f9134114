"""Feature vectors for use elsewhere."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from matrec.commands.outputs import check_output
from matrec.commands.workspace import workspace
from matrec.core.errors import MatrecError
from matrec.core.files import atomic
from matrec.data.store import Store
from matrec.model.map_model import MapModel
from matrec.model.model import load_model
from matrec.params import Params, Row
from matrec.steps.fitting import fit_and_encode
from matrec.steps.task import Photos


def extract(params: Params, by: Row | Path, out: Path, trust: Iterable[str] = ()) -> str:
    """Write the features of a model file, or of a method fitted to these photos, and say what was written."""
    check_output(out, params.general.source, *([by] if isinstance(by, Path) else []), kind="features")
    with workspace(params) as space:
        if isinstance(by, Path):
            model = load_model(by, params.general.device, trust)
            if isinstance(model, MapModel):
                raise MatrecError(
                    "This model learned from masks, and has no features of whole photos. Give --method."
                )
            store = space.images(model, labelled=False)
            features = Photos.all_of(store).apply(model.extractor.transform)
        else:
            inputs = space.inputs(job := space.plan([by]).vectors(by))
            store, teachers = Store(inputs["images"]), Store(inputs.paths.get("transfer", inputs["images"]))
            _, features = fit_and_encode(
                job.estimator(), Photos.all_of(teachers), Photos.all_of(store), inputs.key
            )
    with atomic(out) as draft, draft.open("wb") as file:
        np.savez(file, features=features, paths=store.paths, labels=store.labels)
    return f"Wrote {len(features)} x {features.shape[1]} features to {out}"
