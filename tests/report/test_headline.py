"""What the winner is said to be worth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from matrec.report.comparison import Row
from matrec.report.headline import Outcome, scarce_classes
from matrec.report.ranking import Ranking
from matrec.report.write import write_report

TILES = np.repeat(["good", "defect"], [380, 20])


def cross_validated(comparison, labels, answers):
    """`comparison` with these labels, and a row for each set of answers, in five folds."""
    photos = np.arange(len(labels))
    frame = pd.DataFrame({"classifier": "linear", "split": photos % 5, "image": photos, "probability": 0.9})
    rows = [Row(name, {}, frame.assign(predicted=predicted)) for name, predicted in answers.items()]
    return replace(comparison, paths=photos.astype(str), labels=labels, groups=photos, rows=rows)


def test_a_model_that_finds_no_defect_gets_no_praise(make_comparison, tmp_path):
    comparison = cross_validated(make_comparison(), TILES, {"blind": "good"})
    text, page = write_report(comparison, tmp_path, tmp_path), (tmp_path / "report.html").read_text("utf-8")
    for said in ("Balanced accuracy: 50.0%", "Guessing scores 50.0%", "'good' scores 95.0% accuracy"):
        assert said in text
    for said in ("Never found: defect (0 of 20)", "do not show that it does better than guessing"):
        assert said in text and said in page
    assert "matrec train" not in page


def test_rare_classes_count_in_choosing_the_winner(make_comparison):
    wary = np.where(np.arange(400) < 40, "defect", TILES)
    ranking = Ranking(cross_validated(make_comparison(), TILES, {"blind": "good", "wary": wary}))
    assert [(entry.row.name, entry.accuracy) for entry in ranking.entries] == [("wary", 90), ("blind", 95)]
    assert not ranking.cautions()


def test_balanced_accuracy_is_the_mean_of_the_recalls_when_a_fold_lacks_a_class(make_comparison):
    labels = np.repeat(["a", "b", "c"], [20, 20, 2])
    comparison = cross_validated(make_comparison(), labels, {"m": np.where(labels == "c", "a", labels)})
    outcome = Ranking(comparison).winner.outcome
    assert list(outcome.recalls) == [100, 100, 0]
    assert outcome.balanced.value == pytest.approx(200 / 3)


def test_the_best_of_eight_seldom_beats_guessing_on_random_labels(make_comparison):
    rng, base, claims = np.random.default_rng(0), make_comparison(), 0
    apart = np.arange(100)[:, None] % 5 != np.arange(100) % 5
    for _ in range(100):
        signs, answers = rng.permutation(np.arange(100) % 2 * 2 - 1), {}
        for name in "abcdefgh":  # each votes by likeness to the photos of the other folds
            features = rng.normal(size=(100, 50))
            answers[name] = np.where((features @ features.T * apart) @ signs > 0, "1", "-1")
        claims += Ranking(cross_validated(base, signs.astype(str), answers)).winner.outcome.beats_guessing
    assert claims <= 5


def test_a_hopeless_rival_leaves_the_winners_interval_alone(make_comparison):
    alone, both = (Ranking(make_comparison(skills, each=100)) for skills in [(0.9,), (0.9, 0.4)])
    alone.comparison.rows[0].predictions = both.comparison.rows[0].predictions
    assert Ranking(alone.comparison).winner.standing.interval == both.winner.standing.interval


def test_one_set_of_answers_is_described_in_the_same_words():
    labels = np.repeat(["a", "b", "c"], [30, 30, 4])
    outcome = Outcome.of(labels, np.where(np.arange(64) < 58, labels, "unknown"))
    assert outcome.figures()[1] == "Accuracy: 90.6% (58 of 64 photos)"
    assert outcome.cautions()[-2:] == ["Never found: c (0 of 4).", *scarce_classes(labels)]
    assert Outcome.of(["a"] * 9, ["a"] * 9).cautions()[0].startswith("Only one class was tested")
    assert "c (4)" in scarce_classes(labels)[0]
    assert "each class" in scarce_classes(labels, np.arange(64) // 15 * 2 + np.arange(64) % 2)[0]


def test_testing_the_same_photos_again_adds_no_evidence(make_comparison):
    comparison = make_comparison(splits=1)
    once = Ranking(comparison)
    for row in comparison.rows:
        copies = row.predictions.loc[row.predictions.index.repeat(5)]
        row.predictions = copies.assign(split=np.arange(len(copies)) % 5)
    again = Ranking(comparison)
    assert again.winner.standing.interval == pytest.approx(once.winner.standing.interval)
    assert again.rival.p_value == pytest.approx(once.rival.p_value)


def test_specimens_are_the_unit_unless_a_class_has_only_one(make_comparison):
    comparison = make_comparison(each=100, splits=1)
    by_photo = Ranking(comparison)
    assert by_photo.verdict().startswith("The lead is real: m0 + linear")
    comparison.groups = comparison.labels
    assert Ranking(comparison).winner.standing.interval == pytest.approx(by_photo.winner.standing.interval)
    comparison.groups = np.arange(300) // 50 % 4  # four specimens cannot show anything at 5%
    assert Ranking(comparison).tested_specimens == 4
    assert Ranking(comparison).verdict().startswith("The lead could be luck")


def test_verdicts_without_a_lead(make_comparison):
    assert "are level" in Ranking(make_comparison(skills=(1, 1))).verdict()
    assert "No method is shown to beat guessing" in Ranking(make_comparison(skills=(0.3, 0.3))).verdict()
    alone = make_comparison(skills=(0.9,))
    assert Ranking(alone).rival.name == "m0 + knn"
    alone.rows[0].predictions = alone.rows[0].predictions.query("classifier == 'knn'")
    assert Ranking(alone).verdict().startswith("Only m0 + knn")
