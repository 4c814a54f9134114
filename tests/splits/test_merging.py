import numpy as np

from matrec.splits.merging import adopt_strays, merge_bonded


def merged(ties, linked=True, room=99):
    """Two groups of 16 photos, tied by four pairs."""
    pairs = np.arange(4), np.arange(4) + 16
    groups = np.repeat([0, 1], 16)
    return (
        len(set(merge_bonded(groups, *pairs, np.full(4, ties), np.full(4, linked), np.full(32, room)))) == 1
    )


def test_groups_merge_only_if_well_tied_linked_and_not_too_large():
    assert merged(0.9)
    assert not merged(0.1)
    assert not merged(0.9, linked=False)
    assert not merged(0.9, room=31)


def test_a_stray_is_adopted_only_from_within_the_spread_of_its_host():
    angles = np.array([-0.6, -0.3, 0, 0.3, 0.6, 0.9, 2.5])
    points, groups = np.column_stack([np.cos(angles), np.sin(angles)]), np.array([0] * 5 + [1, 2])
    assert adopt_strays(groups, points, room=7).tolist() == [0] * 6 + [2]
    assert adopt_strays(groups, points, room=5).tolist() == groups.tolist()
