"""The photos whose labels are probably wrong."""

import numpy as np
import pandas as pd

from matrec.report.ranking import Entry, Ranking

LISTED, PROBABLE = 0.1, 0.5  # chances that a label is wrong


def judge(ranking: Ranking) -> Entry | None:
    """The best method that has scored the labels."""
    return next((entry for entry in ranking.leaders if entry.row.suspects is not None), None)


def suspects(ranking: Ranking) -> pd.DataFrame:
    """path, label, suggested and score, indexed by photo.

    Identical photos with different labels come first, with a score of 1. Then come the photos that the
    `judge` doubts, the most doubtful first.
    """
    comparison, entry = ranking.comparison, judge(ranking)
    labels = np.asarray(comparison.labels, object)
    table = pd.DataFrame({"path": comparison.paths, "label": labels, "suggested": labels, "score": 0.0})
    if entry and (opinions := entry.row.suspects) is not None:
        table["suggested"] = opinions["suggested"].to_numpy(object)
        table["score"] = opinions["score"].to_numpy(float)
    doubted = table[table["score"] >= LISTED].sort_values("score", ascending=False, kind="stable")
    twins = {
        photo: next(label for label in labels[photos] if label != labels[photo])
        for photos in comparison.conflicts
        for photo in sorted(photos, key=lambda photo: -table["score"].iat[photo])
    }
    first = table.loc[list(twins)].assign(suggested=list(twins.values()), score=1.0)
    return pd.concat([first, doubted.drop(index=first.index, errors="ignore")]).round({"score": 4})
