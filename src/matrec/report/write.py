"""Writes every file of a comparison's report."""

from pathlib import Path
from urllib.parse import quote

from matrec.report import learning, page, pictures, tables, terminal
from matrec.report.comparison import Comparison
from matrec.report.files import write_run
from matrec.report.projection import projection
from matrec.report.ranking import Ranking
from matrec.report.suspects import suspects


def write_report(comparison: Comparison, metrics: Path, report: Path) -> str:
    """Write the same set of files whichever rows ran, and return the results as text.

    `metrics` gets the small files that depend on nothing but the results, and `report` the rest.
    """
    ranking = Ranking(comparison)
    learned = {row.name: row.filters for row in comparison.rows if row.filters is not None}
    filters = {name: pictures.filters(picture) for name, picture in learned.items()}
    filter_files = {f"filters/{quote(name, safe='')}.png": png for name, png in filters.items()}
    projected, doubted = projection(ranking), suspects(ranking)
    tracked = {
        "summary.json": tables.summary(ranking),
        "results.csv": tables.results(ranking),
        "per_class.csv": tables.per_class(ranking),
        "plots/confusion.csv": tables.confusion(ranking),
        "plots/dictionary_curve.csv": tables.curves(ranking, "examples"),
        "plots/training_curve.csv": tables.curves(ranking, "epoch"),
        "plots/learning_curve.csv": learning.overall(ranking),
        "plots/filters.png": pictures.filter_overview(learned, ranking.dataset),
    }
    others = {
        "report.html": page.render(ranking, doubted, filters, projected),
        "predictions.csv": tables.predictions(ranking),
        "suspects.csv": doubted,
        "learning_by_class.csv": learning.by_class(ranking),
        "timings.csv": tables.timings(ranking),
        "settings.json": tables.settings(ranking),
        "projection.png": projected,
    }
    write_run(ranking.evidence, metrics, report, tracked, others | filter_files)
    (report / "filters").mkdir(exist_ok=True)
    for path in set((report / "filters").glob("*.png")).difference(report / name for name in filter_files):
        if pictures.SIGNATURE in path.read_bytes()[:100]:  # an earlier run's, not the user's own
            path.unlink()
    return terminal.text(ranking, doubted)
