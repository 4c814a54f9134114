"""The kernels as machine code for this processor: compiled once, cached, and called without the GIL."""

import ctypes
import hashlib
import os
import threading
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from matrec.core.files import atomic, cache_folder
from matrec.deep.int8.layout import ARGUMENTS, aligned

# The instruction sets that the kernels can use, best first. Any other processor gets portable code.
INSTRUCTION_SETS = (
    frozenset({"avx2", "fma", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni"}),
    frozenset({"avx2", "fma", "avxvnni"}),
    frozenset({"avx2", "fma", "avx512f", "avx512bw", "avx512dq", "avx512vl"}),
    frozenset({"avx2", "fma"}),
    frozenset[str](),
)

_REPLAY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
_lock = threading.Lock()


class Program:
    """Calls of `kernels.KERNELS`, noted once and then run any number of times, all in one call.

    It keeps their arrays alive. Nothing here checks the arrays' sizes.
    """

    def __init__(self) -> None:
        self._replay = _REPLAY(_address("replay"))
        self._calls: list[list[int]] = []
        self._arrays: list[np.ndarray] = []
        self._scratch: dict[tuple[str, tuple[int, ...]], np.ndarray] = {}

    def add(self, kernel: str, *arguments: np.ndarray | int) -> None:
        self._arrays += [each for each in arguments if isinstance(each, np.ndarray)]
        numbers = [each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments]
        self._calls.append([_address(kernel), *numbers] + [0] * (ARGUMENTS - len(numbers)))
        vars(self).pop("_table", None)

    def scratch(self, purpose: str, shape: tuple[int, ...], spare: int = 0) -> np.ndarray:
        """Floats that all calls share for one purpose, so that they stay in the cache. See `aligned`."""
        if (purpose, shape) not in self._scratch:
            self._scratch[purpose, shape] = aligned(shape, spare)
        return self._scratch[purpose, shape]

    def run(self) -> None:
        self._replay(self._table.ctypes.data, len(self._table))

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(self._calls, np.int64)


@cache
def instruction_sets() -> list[frozenset[str]]:
    """Those that this processor has. As in torch, ATEN_CPU_CAPABILITY=avx2 lets it act as an old one."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    flags = llvm.get_host_cpu_features() if llvm.get_process_triple().startswith("x86_64") else {}
    present = {name for name, has in flags.items() if has}
    if os.environ.get("ATEN_CPU_CAPABILITY") == "avx2":
        present &= {"avx2", "fma"}
    return [features for features in INSTRUCTION_SETS if features <= present]


def is_fast() -> bool:
    """Whether there is more than portable code, which is slower than torch's float32."""
    return bool(instruction_sets()[0])


def _address(kernel: str) -> int:
    with _lock:
        return _engine(instruction_sets()[0]).get_function_address(kernel)


@cache
def _engine(features: frozenset[str]) -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target(features))
    engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(features)))
    engine.finalize_object()
    return engine


def _target(features: frozenset[str]) -> Any:
    flags = ",".join(f"+{name}" for name in sorted(features))
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        features=flags, opt=3, jit=True
    )


def _machine_code(features: frozenset[str]) -> bytes:
    """A cached file starts with the hash of the rest, so that a damaged one is never run."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    key = repr((sorted(features), llvm.get_process_triple(), llvmlite.__version__, sources))
    name = f"kernels/{hashlib.sha256(key.encode()).hexdigest()[:32]}"
    with suppress(OSError):
        kept = (cache_folder() / name).read_bytes()
        if hashlib.sha256(kept[32:]).digest() == kept[:32]:
            return kept[32:]
    compiled = _compile(features)
    with suppress(OSError), atomic(cache_folder() / name) as draft:  # a read-only home only costs time
        draft.write_bytes(hashlib.sha256(compiled).digest() + compiled)
    return compiled


def _compile(features: frozenset[str]) -> bytes:
    from llvmlite import ir

    from matrec.deep.int8.kernels import KERNELS
    from matrec.deep.int8.language import define

    written, target = ir.Module(), _target(features)
    written.triple, written.data_layout = target.triple, str(target.target_data)
    for kernel in KERNELS:
        define(kernel, written, features)
    module = llvm.parse_assembly(str(written))
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_loop_rotate_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options()))
    return target.emit_object(module)
