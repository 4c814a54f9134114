import itertools
import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from matrec import LBP
from matrec.core.checkpoint import Journal
from matrec.core.files import atomic
from matrec.core.parallel import parallel_map, worker_count
from matrec.core.runtime import use_runtime


@given(st.lists(st.integers()), st.integers(1, 5))
def test_parallel_map_keeps_order_also_when_nested(items, workers):
    with use_runtime(workers=workers):
        results = parallel_map(lambda item: sum(parallel_map(abs, [item, 1])), items)
        assert list(results) == [abs(item) + 1 for item in items]


def test_the_budget_limits_the_blocks_in_flight():
    with use_runtime(workers=8, memory_mb=100):
        assert [worker_count(mb << 20) for mb in (0, 30, 500)] == [8, 3, 1]
        assert len(set(parallel_map(lambda _: threading.get_ident(), range(50), item_bytes=60 << 20))) == 1


def test_a_gpu_limits_the_blocks_in_flight_by_its_free_memory(monkeypatch):
    monkeypatch.setattr("matrec.core.device._cards", lambda: [True])
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (200 << 20, 80 << 30))
    with use_runtime(workers=8):
        assert [worker_count(30 << 20, device) for device in ("cpu", "cuda")] == [8, 3]


def test_fit_transform_takes_an_iterator():
    images = np.random.default_rng(0).integers(256, size=(3, 20, 20, 3), dtype=np.uint8)
    np.testing.assert_array_equal(LBP().fit_transform(iter(images)), LBP().transform(images))


def test_parallel_map_reads_only_a_little_ahead():
    items = iter(range(1000))
    with use_runtime(workers=2):
        results = parallel_map(abs, items)
        assert next(results) == 0
        assert next(items) < 10
        results.close()


def test_a_failed_write_keeps_the_old_output(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "out") as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_a_journal_resumes_the_same_job_only(tmp_path):
    computed = []

    def job(key, fail_at=None):
        with use_runtime(checkpoints=str(tmp_path)), Journal(key) as journal:
            for piece in range(3):
                if piece == fail_at:
                    raise KeyboardInterrupt
                assert journal.remember(piece, lambda n: computed.append(n) or n, piece) == piece

    with pytest.raises(KeyboardInterrupt):
        job("a", fail_at=2)
    job("b")
    job("a")
    assert computed == [0, 1, 0, 1, 2, 2]
    assert not list(tmp_path.iterdir())


def test_a_failure_does_not_wait_for_the_other_blocks():
    started = threading.Event()

    def block(number):
        if number == 0:
            started.wait()
            raise KeyboardInterrupt
        return list(parallel_map(lambda _: started.set(), itertools.count()))  # endless, unless it is stopped

    with use_runtime(workers=2), pytest.raises(KeyboardInterrupt):
        list(parallel_map(block, range(2)))
