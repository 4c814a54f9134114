"""What `matrec compare` prints: the differences, what they rest on, and what was changed."""

from collections.abc import Iterator

from matrec.core.errors import MatrecError
from matrec.report.compare import changes
from matrec.report.compare.differences import Difference, Pair, sure_among
from matrec.report.compare.markup import Table
from matrec.report.compare.runs import Run
from matrec.report.evidence import plain


def shared_measures(runs: list[Run]) -> list[str]:
    measures = [measure for measure in runs[0].scores if all(measure in run.scores for run in runs)]
    if not measures:
        which = ", ".join(f"{run.label} has {next(iter(run.scores))}" for run in runs)
        raise MatrecError(f"These runs measure different things, and cannot be compared: {which}.")
    return measures


def datasets(runs: list[Run]) -> str:
    titles = dict.fromkeys(run.title for run in runs)
    return " and ".join(titles if len(titles) == 1 else (f"{run.title} in {run.label}" for run in runs))


def account(runs: list[Run]) -> Iterator[Table | str]:
    """Every run against the first."""
    pairs = [Pair(runs[0], run) for run in runs[1:]]
    tables: dict[tuple, tuple[list[str], list[list[str]]]] = {}  # measures that agree share a table
    for measure in shared_measures(runs):
        differences = [one for pair in pairs for one in pair.differences(measure)]
        if len(pairs) > 1:
            differences.sort(key=lambda one: one.keys[0])
        sure = sure_among(differences)
        lines = [_line(one, sure, named=len(pairs) > 1) for one in differences]
        scores = tuple(f"{score:.1f}" for one in differences for score in one.scores)
        tables.setdefault(scores, ([], lines))[0].append(measure)
    header = [
        "Method",
        "Classifier",
        runs[0].label,
        runs[1].label,
        "Difference",
        "95% interval",
        "p",
        "Verdict",
    ]
    if len(pairs) > 1:
        header[2:4] = ["Run", runs[0].label, "This run"]
    for measures, lines in tables.values():
        caption = f"{' and '.join(measures)} in percent, on {datasets(runs)}"
        yield Table(caption[0].upper() + caption[1:], header, lines, range(len(header) - 6, len(header) - 1))
    if any(line[-1].startswith("perhaps") for _, lines in tables.values() for line in lines):
        yield "Perhaps: real if it is the one line that you came for, but among so many it could be luck."
    yield from dict.fromkeys(note for pair in pairs for note in pair.notes())
    yield from dict.fromkeys(note for run in runs for note in _cautions(run))
    yield from _changes(runs)


def _line(one: Difference, sure: float, named: bool) -> list[str]:
    names = [" to ".join(dict.fromkeys(pair)) for pair in zip(*one.keys, strict=True)]
    decimals = 2 if 1e-9 < abs(one.gap) < 0.05 else 1
    return [
        *names,
        *[one.run.label] * named,
        *(f"{score:.1f}" for score in one.scores),
        f"{one.gap:+z.{decimals}f}",
        "{:+z.1f} to {:+z.1f}".format(*one.interval) if one.interval else "",
        "" if one.p_value is None else "< 0.001" if one.p_value < 0.001 else f"{one.p_value:.3f}",
        _verdict(one, sure),
    ]


def _verdict(one: Difference, sure: float) -> str:
    if one.interval is None:
        return "not tested"
    if one.p_value is None:
        return f"{('lower', 'higher')[one.gap > 0] if one.is_real else 'could be luck'} (unpaired)"
    if not one.is_real:
        return "level" if abs(one.gap) < 1e-9 else "could be luck"
    return "perhaps " * (one.p_value >= sure) + ("worse", "better")[one.gap > 0]


def _cautions(run: Run) -> Iterator[str]:
    if not run.evidence:
        yield (
            f"{run.label} was recorded by an earlier matrec, without the evidence for a test, so these are "
            "plain differences. Run it again to learn whether they could be luck."
        )
    if run.outdated:
        yield (
            f"The results of {run.label} are older than its params.yaml, which changes "
            f"{', '.join(run.outdated)}. Run the pipeline there again."
        )


def _changes(runs: list[Run]) -> Iterator[Table | str]:
    found = {
        "Settings that differ": changes.settings(runs),
        "Libraries, weights and code that differ": changes.provenance(runs),
    }
    for caption, values in found.items():
        if values:
            lines = [[key, *map(plain, each)] for key, each in values.items()]
            yield Table(caption, ["Name", *(run.label for run in runs)], lines)
    if not any(found.values()):
        yield "No setting that they share differs."
