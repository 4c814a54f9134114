"""report.html of a comparison."""

import numpy as np
import pandas as pd

from matrec.report import charts, confusions, groups, learning, pictures, shell, suspects, tables
from matrec.report.ranking import Ranking

_MOST_SUSPECTS = 20


def render(ranking: Ranking, doubted: pd.DataFrame, filters: dict[str, bytes], projection: bytes) -> bytes:
    """The page, given the suspects, and the PNG files of the rows' filters and of the projection."""
    comparison = ranking.comparison
    matrices, examples = confusions.matrices(ranking), confusions.examples(ranking)
    learner = learning.best_with_curve(ranking)
    points = learning.curve(ranking, learner) if learner else []
    return shell.render(
        "page.html",
        ranking=ranking,
        comparison=comparison,
        picture=lambda photo, side: pictures.jpeg(comparison.image(photo), side),
        inference=tables.inference,
        span=charts.Axis.of_percents(bound for e in ranking.entries for bound in e.standing.interval),
        against_time=charts.against_time(ranking),
        groups=groups.largest(ranking),
        census=groups.census(ranking),
        claim_without=groups.claim_without(ranking),
        advice=learning.advice(ranking),
        learner=learner,
        against_specimens=charts.against_specimens(points) if points else None,
        points=points,
        photo_counts=np.bincount(ranking.truth.targets),
        judge=suspects.judge(ranking),
        suspects=list(doubted.head(_MOST_SUSPECTS).itertuples()),
        suspect_count=len(doubted),
        twins={photo for photos in comparison.conflicts for photo in photos},
        matrices=matrices,
        examples=examples,
        album=confusions.album(comparison.image, matrices, examples),
        filters=filters,
        training=charts.training,
        projection=projection if any(row.projection is not None for row in comparison.rows) else None,
    )
