import subprocess
import sys

import pytest
import torch

from matrec.core import device
from matrec.core.device import describe_device, has_bf16, resolve_device, wants_cuda
from matrec.core.errors import MatrecError

CARDS = {"GTX 1080": (6, 1), "V100": (7, 0), "T4": (7, 5), "L4": (8, 9), "H100": (9, 0), "Next": (13, 0)}
BUILT = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*names, built=BUILT):
        def name(card):
            return names[card if isinstance(card, int) else card.index or 0]

        monkeypatch.setattr(device, "_has_cuda_driver", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(names))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(names))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
        monkeypatch.setattr(torch.cuda, "get_device_name", name)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: CARDS[name(card)])

    return plug


@pytest.mark.parametrize("card", ["T4", "L4", "H100", "Next"])
def test_auto_takes_a_supported_card_and_names_it(plug_in, card):
    plug_in(card)
    assert wants_cuda("auto")
    assert describe_device("auto") == f"cuda ({card})"
    assert has_bf16(resolve_device("auto")) == (card != "T4")


@pytest.mark.parametrize(("card", "built"), [("GTX 1080", BUILT), ("V100", BUILT), ("Next", BUILT[:-1])])
def test_an_unsupported_card_is_passed_over_or_refused(plug_in, card, built):
    plug_in(card, built=built)
    assert not wants_cuda("auto")
    assert describe_device("auto") == f"cpu (torch {torch.__version__} does not support the {card})"
    with pytest.raises(MatrecError, match=f"does not support the {card}"):
        resolve_device("cuda")


def test_auto_finds_the_supported_card_among_others(plug_in):
    plug_in("V100", "H100")
    assert describe_device("auto") == "cuda:1 (H100)"
    with pytest.raises(MatrecError, match="no such GPU"):
        resolve_device("cuda:2")


def test_mps_is_taken_only_where_it_exists(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (describe_device("mps"), wants_cuda("mps")) == ("mps", False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(MatrecError, match="no Apple GPU"):
        resolve_device("mps")


def test_without_a_driver_naming_the_device_needs_no_torch():
    program = (
        "import sys; from matrec.core import device; device._has_cuda_driver = lambda: False;"
        "print(device.describe_device('auto'), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "cpu False\n"
