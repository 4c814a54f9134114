"""The entries of a run, best first, and whether the winner's lead is real."""

from dataclasses import dataclass

from matrec.report.evidence import Evidence, Key
from matrec.report.statistics import SIGNIFICANCE, estimate, paired_p_value

_OUT_OF_REACH = 0.001  # an entry behind the winner at this p-value could not have won


@dataclass(frozen=True)
class Standing:
    """One row with one classifier, by the measure that ranks."""

    key: Key
    score: float  # in percent
    interval: tuple[float, float]
    p_value: float  # of its gap to the winner
    choices: int  # the entries that could have won, if it is one; its lower bound allows for them

    @property
    def name(self) -> str:
        return " + ".join(self.key)

    @property
    def is_behind(self) -> bool:
        return self.p_value < SIGNIFICANCE


def standings(evidence: Evidence) -> list[Standing]:
    """Best first; equal ones in the order they were given."""
    tallies, units = evidence.tallies[evidence.measure], evidence.units
    keys = sorted(tallies, key=lambda key: -round(tallies[key].score, 9))
    p_values = {key: paired_p_value(tallies[keys[0]], tallies[key], units) for key in keys}
    contenders = [key for key in keys if p_values[key] >= _OUT_OF_REACH]
    distinct = len({tallies[key].shares.tobytes() for key in contenders})
    found = []
    for key in keys:
        choices = distinct if key in contenders else 1
        score, low, high = estimate(tallies[key], units, choices)
        found.append(Standing(key, score, (low, high), p_values[key], choices))
    return found


def leaders(ranked: list[Standing]) -> list[Standing]:
    """Each row's best entry, best first."""
    best: dict[str, Standing] = {}
    for standing in ranked:
        best.setdefault(standing.key[0], standing)
    return list(best.values())


def rival(ranked: list[Standing]) -> Standing | None:
    """The next best row, or with one row its next best classifier."""
    return next(iter(leaders(ranked)[1:] or ranked[1:]), None)


def verdict(ranked: list[Standing]) -> str:
    """Whether the winner's lead is real, in plain words."""
    winner, second = ranked[0], rival(ranked)
    if second is None:
        return f"Only {winner.name} was run, so there is no lead to test."
    lead = winner.score - second.score
    if lead < 1e-9:
        return f"{winner.name} and {second.name} are level. Take the one that is cheaper to run."
    gap = f"{winner.name} is {lead:.{1 if lead >= 0.1 else 2}f} points ahead of {second.name}"
    if not second.is_behind:
        return (
            f"The lead could be luck: {gap}, but two equally good methods differ by that much in "
            f"{100 * second.p_value:.0f}% of tests like this one."
        )
    chance = "under 0.1" if second.p_value < 0.001 else f"{100 * second.p_value:.1f}"
    close = ", ".join(standing.name for standing in leaders(ranked)[2:] if not standing.is_behind)
    caveat = f" Its lead over {close} is less even, and could be luck." if close else ""
    return (
        f"The lead is real: {gap}, and two equally good methods differ by that much in {chance}% of "
        f"tests like this one.{caveat}"
    )
