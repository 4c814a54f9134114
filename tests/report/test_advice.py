"""What the report says of the photos themselves, and what that may cost."""

import numpy as np
import pandas as pd

from matrec.report import confusions, learning
from matrec.report.comparison import Refit
from matrec.report.ranking import Ranking
from matrec.report.suspects import suspects


def test_identical_photos_with_different_labels_are_the_first_suspects(make_comparison):
    comparison = make_comparison()
    comparison.conflicts = [[50, 3]]
    comparison.rows[1].suspects = pd.DataFrame({"suggested": ["felt"] * 72, "score": 0.99})  # a worse judge
    table = suspects(Ranking(comparison))
    assert table[:2].to_numpy().tolist() == [
        ["cork/3.png", "cork", "wood", 1],
        ["wood/50.png", "wood", "cork", 1],
    ]
    assert sorted(table.index[2:]) == [13, 23, 33, 43, 53, 63]
    assert table["score"].is_monotonic_decreasing


def test_a_flat_curve_promises_nothing_and_the_weak_class_is_named(make_comparison):
    comparison = make_comparison(skills=(1,), each=400, splits=1)
    row = comparison.rows[0]
    answers = row.predictions.query("classifier == 'linear'")
    answers = answers.assign(predicted=answers["predicted"].mask(answers["image"].between(400, 500), "wood"))
    row.predictions, row.smaller = answers, [Refit(np.full(3, count), answers) for count in (100, 200)]
    ranking = Ranking(comparison)
    assert learning.advice(ranking).startswith("More specimens like these will add little")
    assert "most to gain in felt (" in learning.advice(ranking)
    felt = learning.by_class(ranking).query("`class` == 'felt'").iloc[-1]
    tested = answers[answers["image"].between(400, 799)]
    assert (felt["tested"], felt["specimens"]) == (len(tested), 200)
    assert felt["interval_low"] < felt["recall"] == round(100 * np.mean(tested["predicted"] == "felt"), 2)


def test_the_pictures_of_a_large_set_are_bounded_and_each_cell_gets_one_first(make_comparison):
    ranking = Ranking(make_comparison((0.6, 0.5), [f"c{k:03d}" for k in range(100)], each=100, splits=1))
    matrices = confusions.matrices(ranking)
    assert [len(matrix.classes) for matrix in matrices] == [64, 64]
    assert sum(bool(cell.answers) for matrix in matrices for cell in matrix.cells.values()) <= 1500
    noise = np.random.default_rng(0).integers(0, 256, (448, 448, 3), np.uint8)
    assert (
        sum(map(len, confusions.album(lambda _: noise, matrices, confusions.examples(ranking)).values()))
        < 6.2e6
    )
    album = confusions.album(lambda _: noise[:8, :8], matrices, confusions.examples(ranking))
    assert len(album) == 1200
    assert all(cell.answers[0].photo in album for cell in matrices[0].cells.values())
