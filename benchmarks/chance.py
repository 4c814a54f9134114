"""How often the headline claims to beat guessing when the labels are random.

python -m benchmarks.chance FOLDER_OF_PHOTOS
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

import matrec
from benchmarks.harness import PHOTOS_VARIABLE, photos
from benchmarks.pages import markdown_table
from matrec.classify.evaluation import applicable, make_classifier
from matrec.classify.settings import ClassifySettings
from matrec.report.comparison import Comparison, Row
from matrec.report.headline import BALANCED
from matrec.report.ranking import Ranking
from matrec.report.statistics import Tally, estimate
from matrec.splits.folds import assign_folds

POOL = 300  # photos, from which each run draws its own
CLASS_SIZES = ([30, 30], [40, 40, 40], [90, 10], [12] * 8)


def rank(features: dict[str, np.ndarray], labels: np.ndarray, rng: np.random.Generator) -> Ranking:
    """Five-fold cross-validation of every classifier, as `matrec evaluate` runs it on a folder."""
    everyone, settings = np.arange(len(labels)), ClassifySettings()
    folds, rows = assign_folds(labels, everyone, 5, rng), []
    for name, values in features.items():
        answers = []
        for classifier in applicable(settings.classifiers, values):
            for fold in np.unique(folds):
                train, test = everyone[folds != fold], everyone[folds == fold]
                fitted = make_classifier(classifier, settings, 0, "cpu").fit(values[train], labels[train])
                answer = {"classifier": classifier, "split": fold, "image": test}
                answers.append(pd.DataFrame(answer | {"predicted": fitted.predict(values[test])}))
        rows.append(Row(name, {}, pd.concat(answers)))
    return Ranking(Comparison("", False, "", everyone, labels, everyone, np.zeros, rows, {}, max))


def claims(ranking: Ranking) -> tuple[bool, bool, bool]:
    """Whether the winner's interval lies above guessing: plain, allowing for the choice, and as reported."""
    outcome = ranking.winner.outcome
    tally = outcome.tallies[BALANCED]
    independent = Tally(tally.hits, tally.totals, tally.parts)
    plain, chosen = (estimate(independent, ranking.truth.units, count).low for count in (1, outcome.choices))
    return plain > outcome.guessing, chosen > outcome.guessing, outcome.beats_guessing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--runs", type=int, default=50, help="for each set of class sizes")
    options = parser.parse_args()
    os.environ[PHOTOS_VARIABLE] = str(options.photos)
    images = photos(POOL)
    methods = {"lbp": matrec.LBP(mapping="u2"), "mlbp": matrec.MLBP()}
    features = {name: method.fit_transform(images) for name, method in methods.items()}
    lines = []
    for number, sizes in enumerate(CLASS_SIZES):
        rng, labels = np.random.default_rng(number), np.repeat(np.arange(len(sizes)), sizes)
        draws = [rng.permutation(POOL)[: len(labels)] for _ in range(options.runs)]
        rankings = (rank({name: x[drawn] for name, x in features.items()}, labels, rng) for drawn in draws)
        counts = np.sum(list(map(claims, rankings)), axis=0)
        names = ["Plain interval", "Allowing for the choice", "As reported"]
        about = {"Photos in each class": ", ".join(map(str, sizes)), "Runs": options.runs}
        lines.append(about | dict(zip(names, counts, strict=True)))
    print(markdown_table(lines))


if __name__ == "__main__":
    main()
