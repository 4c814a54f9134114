"""The confusion matrices of the page, and the photos behind their cells, within a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from matrec.report import pictures
from matrec.report.ranking import Entry, Ranking

MOST_CLASSES = 64  # in a matrix
_MOST_CELLS = 1500  # that open, over all methods
_CELL_PHOTOS, _EXAMPLES, _MISTAKES = 8, 3, 12
_TIERS = ((448, 3_000_000), (288, 6_000_000))  # a longest side, until the photos take this many bytes
_MOST_PHOTOS = 1200


class Answer(NamedTuple):
    photo: int
    predicted: str
    probability: float


@dataclass(frozen=True)
class Cell:
    count: int
    percent: float  # of the true class
    photos: int  # distinct ones
    answers: list[Answer]  # the most confident first; empty if the cell does not open


@dataclass(frozen=True)
class Matrix:
    entry: Entry
    classes: list[int]  # all, or those with the most mistakes
    cells: dict[tuple[int, int], Cell]  # by true and predicted class; those that are not zero
    mistakes: list[Answer]  # the most confident


def matrices(ranking: Ranking) -> list[Matrix]:
    """One for each method, best first. The fullest cells of the best methods are the ones that open."""
    found, spare = [], _MOST_CELLS
    for entry in ranking.leaders:
        found.append(_matrix(entry, spare))
        spare = max(0, spare - len(found[-1].cells))
    return found


def examples(ranking: Ranking) -> list[list[int]]:
    """For each class, photos of different specimens that the winner labelled rightly and surely."""
    outcome = ranking.winner.outcome
    order = _by_confidence(ranking.winner)
    photos = outcome.photos[order[outcome.correct[order]]]
    photos = photos[
        _firsts(ranking.truth.units[photos] * len(ranking.classes) + ranking.truth.targets[photos])
    ]
    return [
        photos[ranking.truth.targets[photos] == k][:_EXAMPLES].tolist() for k in range(len(ranking.classes))
    ]


def album(
    image: Callable[[int], np.ndarray], shown: list[Matrix], right: list[list[int]]
) -> dict[int, bytes]:
    """JPEG files by photo: the winner's first and largest, and one for each cell before any gets a second."""
    best, others = shown[:1], shown[1:]
    wanted = chain(
        (answer.photo for answer in best[0].mistakes),
        _in_turn([*(right[k] for k in best[0].classes), *_behind_cells(best)], 3),
        (answer.photo for matrix in others for answer in matrix.mistakes),
        _in_turn(_behind_cells(others), 1),
        _in_turn(_behind_cells(shown), _CELL_PHOTOS),
    )
    files, size = {}, 0
    for photo in list(dict.fromkeys(wanted))[:_MOST_PHOTOS]:
        if not (side := next((side for side, limit in _TIERS if size < limit), 0)):
            break
        files[photo] = pictures.jpeg(image(photo), side)
        size += len(files[photo])
    return files


def _matrix(entry: Entry, most_open: int) -> Matrix:
    outcome, counts, shares = entry.outcome, entry.confusion, entry.shares
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    classes = np.sort(np.argsort(-errors, kind="stable")[:MOST_CLASSES])
    order = _by_confidence(entry)
    order = order[_firsts(outcome.photos[order] * len(counts) + outcome.answers[order])]
    places = outcome.truth.targets[outcome.photos[order]] * len(counts) + outcome.answers[order]
    probabilities = entry.predictions["probability"].to_numpy(float)

    def answers(lines: np.ndarray) -> list[Answer]:
        names = outcome.classes[outcome.answers[lines]]
        return list(
            map(Answer, outcome.photos[lines].tolist(), names.tolist(), probabilities[lines].tolist())
        )

    def varied(lines: np.ndarray) -> np.ndarray:
        """One photo of each specimen before a second of any."""
        firsts = _firsts(outcome.truth.units[outcome.photos[lines]])
        return np.concatenate([lines[firsts], np.delete(lines, firsts)])

    used = classes[np.argwhere(counts[np.ix_(classes, classes)])].tolist()
    cells = {}
    for rank, (y, x) in enumerate(sorted(used, key=lambda cell: -shares[*cell])):
        lines = order[places == y * len(counts) + x]
        opened = varied(lines)[: _CELL_PHOTOS * (rank < most_open)]
        cells[y, x] = Cell(int(counts[y, x]), float(shares[y, x]), len(lines), answers(opened))
    wrong = order[~outcome.correct[order]]
    wrong = wrong[_firsts(outcome.photos[wrong])]
    return Matrix(entry, classes.tolist(), cells, answers(varied(wrong)[:_MISTAKES]))


def _behind_cells(shown: list[Matrix]) -> list[list[int]]:
    return [[answer.photo for answer in cell.answers] for matrix in shown for cell in matrix.cells.values()]


def _in_turn(lists: Iterable[list[int]], rounds: int) -> Iterator[int]:
    """The first of each list, then the second of each, and so on."""
    turns = zip_longest(*(photos[:rounds] for photos in lists))
    return (photo for photo in chain.from_iterable(turns) if photo is not None)


def _by_confidence(entry: Entry) -> np.ndarray:
    return np.argsort(-entry.predictions["probability"].to_numpy(float), kind="stable")


def _firsts(keys: np.ndarray) -> np.ndarray:
    """Where each key first occurs, in order."""
    return np.sort(np.unique(keys, return_index=True)[1])
