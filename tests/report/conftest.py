import numpy as np
import pandas as pd
import pytest

from matrec.report.comparison import Comparison, Refit, Row


def _comparison(skills=(0.9, 0.6), classes=("cork", "felt", "wood"), each=24, splits=2, synthetic=False):
    """Rows m0, m1, ... that are right with the given chances. m0 has filters, curves and suspects."""
    rng = np.random.default_rng(0)
    labels = np.repeat(classes, each)
    photos = np.arange(len(labels))
    tests = [np.sort(rng.permutation(photos)[: len(photos) // 2]) for _ in range(splits)]
    rows = []
    for index, skill in enumerate(skills):
        parts, choices = [], []
        for classifier, chance in {"linear": skill, "knn": skill - 0.15}.items():
            for split, test in enumerate(tests):
                wrong = np.array(classes)[
                    (test // each + rng.integers(1, len(classes), len(test))) % len(classes)
                ]
                answers = {
                    "predicted": np.where(rng.random(len(test)) < chance, labels[test], wrong),
                    "probability": rng.random(len(test)),
                }
                key = {"classifier": classifier, "split": split}
                parts.append(pd.DataFrame(key | {"image": test} | answers))
                choices.append(
                    key | {"C": 0.5 + split if classifier == "linear" else None, "solver": "exact"}
                )
        row = Row(f"m{index}", {"size": index}, pd.concat(parts, ignore_index=True), pd.DataFrame(choices))
        row.seconds_per_image = {"linear": 0.002, "knn": 0.003}
        row.projection = rng.normal(size=(len(photos), 2)) + (photos // each)[:, None] * skill
        rows.append(row)
    final = rows[0].predictions.query("classifier == 'linear'")
    poorer = final.assign(predicted=final["predicted"].where(np.arange(len(final)) % 3 > 0, classes[0]))
    rows[0].smaller = [
        Refit(np.full(len(classes), each / 4), poorer),
        Refit(np.full(len(classes), each / 2), final),
    ]
    doubts = np.where(photos % 10 == 3, 0.2 + 0.7 * rng.random(len(photos)), 0.01)
    rows[0].suspects = pd.DataFrame({"suggested": np.roll(labels, each), "score": doubts})
    rows[0].settings["encode"] = {"inference": "fast"}
    rows[0].filters = rng.integers(0, 256, (40, 40, 3), np.uint8)
    rows[0].curve = pd.DataFrame(
        {"split": [0, 0, 1, 1], "examples": [100, 200] * 2, "bound": [-9, -5, -8, -4.0]}
    )
    return Comparison(
        dataset="tiles",
        synthetic=synthetic,
        protocol="Half of the photos are for testing.",
        paths=np.array([f"{label}/{photo}.png" for photo, label in enumerate(labels)]),
        labels=labels,
        groups=photos,
        image=lambda photo: np.full((20, 30, 3), photo % 256, np.uint8),
        rows=rows,
        settings={"seed": 0, "classify": {"classifiers": ("linear", "knn")}},
        train_command=lambda method, classifier: (
            f"matrec train 'a & b' --method {method} --classifier {classifier}"
        ),
    )


@pytest.fixture(scope="session")
def make_comparison():
    return _comparison
