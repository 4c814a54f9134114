"""Training one method on a user's masks, into a model that maps new photos."""

from matrec.core.settings import parse, values_of
from matrec.data.settings import CropSettings
from matrec.data.summary import counted
from matrec.maps.store import MaskStore
from matrec.model.map_model import MapModel, MeanScores
from matrec.plan.job import Job
from matrec.splits.seen import remember
from matrec.steps.export import Trained
from matrec.steps.inputs import Inputs
from matrec.steps.segment import fit_segmenter
from matrec.steps.task import Task


def train_model(job: Job, inputs: Inputs) -> Trained:
    """Train on the one split that `split_for_model` gave."""
    store, splits = MaskStore(inputs["images"]), Task.of(inputs).splits
    scores = MeanScores(classes_=store.classes)
    model = MapModel(
        method=job.settings["method"],
        crop=values_of(parse(CropSettings, job.settings["crop"])),
        levels=store.levels,
        extractor=fit_segmenter(job, inputs, 0),
        classifier=scores,
        novelty=scores,
        seen=remember(store, splits, None),
        legend=store.legend,
    )
    [(train, test)] = splits.splits
    summary = f"Trained a map by {model.method} on {counted(len(train), 'photo')}"
    summary += f", with {len(store.classes)} classes"
    summary += f", leaving out the {counted(len(test), 'test photo')}" * bool(len(test))
    unpainted = store.classes[~store.counts[train].any(axis=0)]
    cautions = [
        *splits.cautions,
        *(f"No training mask shows {name}, so it will not be found." for name in unpainted),
    ]
    return Trained(model, f"{summary}.", [f"Caution: {caution}" for caution in cautions])
