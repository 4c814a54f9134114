"""The GPU's code. Without a card it runs on the CPU, on fake tensors, or in Triton's interpreter."""

import os
import subprocess
import sys
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

from matrec.core.settings import values_of
from matrec.s3c import encoder, learning
from matrec.s3c.coding import Pooling
from matrec.s3c.estimator import S3C
from matrec.s3c.gpu import launch
from matrec.s3c.gpu.engine import GpuEngine
from matrec.s3c.inference import update_slabs, update_spikes
from matrec.s3c.multiscale import PyramidS3C
from matrec.s3c.settings import LearnSettings
from matrec.s3c.unrolled import first_step, later_step
from tests.s3c.support import SMALL, TEST, TRAIN

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
UPDATES = first_step, later_step, update_slabs, update_spikes
MIXED = [*TEST[:5], TEST[5][:20, :41], TEST[6].swapaxes(0, 1)]
each_update = pytest.mark.parametrize("fused", UPDATES, ids=lambda fused: fused.update.__name__)


def check_kernel(kernel, fused, device, precision):
    torch.manual_seed(0)
    field, h, s = 3 * torch.randn(19, 70), torch.rand(19, 70), torch.randn(19, 70)
    field, table = field.to(precision), torch.rand(8, 70)
    for fade in None, torch.rand(19, 1).to(precision):
        wanted = fused.update(field.double(), h.double() * (1 if fade is None else fade), s.double(), table)
        found = [part.to(device, copy=True) for part in (field, h, s)]
        kernel(*found, table.to(device), None if fade is None else fade.to(device))
        torch.testing.assert_close([part.cpu() for part in found[1:]], [part.float() for part in wanted[:2]])
        torch.testing.assert_close(found[0].cpu(), wanted[2].to(precision))


def interpret_every_kernel():
    from matrec.s3c.gpu import kernel

    for fused, precision in product(UPDATES, (torch.float32, torch.bfloat16)):
        check_kernel(partial(kernel.launch, kernel.translate(fused.update)), fused, "cpu", precision)


def test_the_kernels_are_right_in_tritons_interpreter():
    pytest.importorskip("triton")
    program = (
        "from tests.s3c.test_gpu import *; interpret_every_kernel()"  # Triton reads the switch on import
    )
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"TRITON_INTERPRET": "1"}, check=True)


@each_update
@pytest.mark.parametrize(("card", "precision"), [(75, "fp32"), (90, "bf16")])
def test_the_kernel_compiles_for_a_t4_and_an_h100(fused, card, precision):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from matrec.s3c.gpu import kernel

    constants = {"update": kernel.translate(fused.update), "ROWS": kernel.ROWS, "UNITS": kernel.UNITS}
    constants |= {} if fused is later_step else {"fade": None}
    signature = {
        "field": f"*{precision}",
        "h": "*fp32",
        "s": "*fp32",
        "table": "*fp32",
        "fade": f"*{precision}",
    }
    signature |= {"rows": "i32", "units": "i32"} | dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel.update_tile, signature, constants)
    built = triton.compile(source, target=GPUTarget("cuda", card, 32))
    assert f".target sm_{card}" in built.asm["ptx"]
    assert built.asm["cubin"]


def test_without_triton_the_updates_run_in_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "matrec.s3c.gpu.kernel", None)
    with pytest.warns(UserWarning, match="slower, since Triton failed"):
        assert launch.cuda_kernel.__wrapped__(later_step.update, torch.device("cuda")) is None


def batched(estimator, rows, monkeypatch):
    """Features by the GPU's engine, run on the CPU."""
    floats = estimator.set_params(int8=False)._engine(torch.device("cpu")).encoder
    monkeypatch.setattr(S3C, "_engine", lambda *_: GpuEngine(floats.project, floats.infer, rows))
    return estimator.transform(MIXED)


@pytest.mark.parametrize(("stride", "grid", "rows"), [(2, 1, 500), (5, 2, 333), (9, 2, 4096)])
def test_patches_cut_on_the_device_give_the_same_features(
    fitted, monkeypatch, without_bf16, stride, grid, rows
):
    fitted.set_params(
        stride=stride, grid=grid, scales=3 - stride // 5, signs=True, contrast_bands=2, int8=False
    )
    wanted = fitted.transform(MIXED)
    np.testing.assert_allclose(batched(fitted, rows, monkeypatch), wanted, atol=1e-5)


def test_a_pyramid_that_the_host_must_cut_gives_the_same_features(monkeypatch, without_bf16):
    estimator = PyramidS3C(patch=4, levels=2, enlarge=False, int8=False, **SMALL | {"samples": 200}).fit(
        TRAIN
    )
    wanted = estimator.transform(MIXED)
    np.testing.assert_allclose(batched(estimator, 1000, monkeypatch), wanted, atol=1e-5)


@pytest.mark.parametrize("inference", ["fast", "exact"])
def test_encoding_stays_on_its_device(fitted, inference):
    """A tensor on the meta device refuses to mix with another device's, and has no values to read back."""
    fitted.set_params(inference=inference)._prepare()
    pieces, engine = list(fitted._coder._pieces(TEST[:3])), fitted._engine(torch.device("meta"))
    weights, codes = engine.sums(pieces, Pooling(6, 2, True))
    assert (codes.device.type, codes.shape, weights.shape) == ("meta", (3, 2, 2, 40), (3, 2))


def test_a_round_of_learning_stays_on_its_device():
    with FakeTensorMode(allow_non_fake_inputs=True):
        patches = torch.empty(2000, 16, device="meta")
        learner = learning._Learner(patches, patches[:9], 0.0, LearnSettings(units=8), seed=0)
        learner.run_round(state := learner.start(), learning.ROUNDS - 1)
    assert {value.device.type for value in values_of(state.model).values()} == {"meta"}


def test_every_step_of_learning_can_be_replayed_from_its_first_run(monkeypatch):
    """Like a CUDA graph, a trace keeps the operations and their plain numbers, and can read no value."""
    traces = {}

    def traced(self, *arguments):
        key = self, arguments[0].shape
        if key not in traces:
            traces[key] = make_fx(lambda *given: self.step(*given))(*(a.clone() for a in arguments))
            assert "lift_fresh" not in traces[key].code  # a tensor that was made on the host
        before = [argument.clone() for argument in arguments]
        results = traces[key](*arguments)
        torch.testing.assert_close(list(arguments), before, atol=0, rtol=0)
        return results

    def learn():
        learner = learning._Learner(patches, patches[:9], 0.5, LearnSettings(units=8), seed=0)
        state = learner.start()
        for number in 1, 2, learning.ROUNDS - 1:
            learner.run_round(state, number)
        return values_of(state.model), encoder._fit_gains(state.model, patches[:64], targets, 3)

    torch.manual_seed(0)
    patches, targets = torch.randn(500, 6), torch.rand(64, 8)
    monkeypatch.setattr(type(later_step), "kernel", lambda *_: None)  # a trace cannot see numba
    monkeypatch.setattr(learning, "block_rows", lambda _: 4096)
    wanted = learn()
    monkeypatch.setattr(launch.Replayed, "__call__", traced)
    torch.testing.assert_close(learn(), wanted, atol=0, rtol=0)
    assert len(traces) == 4


@needs_cuda
@each_update
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_cuda_runs_the_kernel(fused, precision):
    check_kernel(fused.kernel(torch.device("cuda")), fused, "cuda", precision)


@needs_cuda
@pytest.mark.parametrize("inference", ["fast", "exact"])
def test_cuda_encodes_as_the_cpu_does(fitted, inference):
    wanted = fitted.set_params(inference=inference, signs=True, contrast_bands=2, int8=False).transform(MIXED)
    np.testing.assert_allclose(fitted.set_params(device="cuda").transform(MIXED), wanted, atol=5e-3)


@needs_cuda
def test_cuda_learns_as_well_as_the_cpu_and_the_same_without_graphs(fitted, monkeypatch):
    replayed = clone(fitted).set_params(device="cuda").fit(TRAIN)
    assert max(replayed.history_["bound"]) > max(fitted.history_["bound"]) - 1
    assert replayed.set_params(device="cpu").transform(TEST).shape == (12, 40)
    monkeypatch.setattr(launch, "record", lambda step, examples: step)
    eager = clone(fitted).set_params(device="cuda").fit(TRAIN)
    np.testing.assert_allclose(replayed.history_["bound"], eager.history_["bound"], atol=0.2)
