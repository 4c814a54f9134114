"""A tile of uint8 activations times a matrix of int8 weights. The sums are exact on every processor."""

from collections.abc import Callable, Sequence

from matrec.deep.int8.language import F32, I8, I16, I32, Bytes, Code, Pointer, Value, Variable, vector
from matrec.deep.int8.layout import HEADER, PANEL, ROWS, matrix_bytes


def multiply(
    code: Code,
    tile: Bytes,
    matrix: Bytes,
    depth: Value,
    outputs: Value,
    ahead: Bytes,
    finish: Callable[[int, Value, Value], None],
) -> None:
    """Call `finish(row, column, floats)` with each vector of the product, bias included.

    Meanwhile a quarter as many bytes as the matrix has are fetched into the cache, from `ahead`.
    """
    lanes = code.lanes
    groups, vectors = _register_block(code)
    for first in code.loop(outputs, vectors * lanes):
        columns = [first + each * lanes for each in range(vectors)]
        panels = [matrix + matrix_bytes(at // PANEL * PANEL, depth) + at % PANEL * 4 for at in columns]
        for rows in groups:
            sums = {row: [Variable(code.constant(0, I32, lanes)) for _ in columns] for row in rows}
            for k in code.loop(depth, PANEL):
                if rows is groups[0]:
                    for line in range(0, vectors * lanes * 4, 64):
                        (ahead + (first * depth + k * (vectors * lanes)) // 4 + line).prefetch()
                codes = tile + HEADER + k * ROWS
                weights = [panel + 3 * 64 + k * PANEL for panel in panels]
                _accumulate(code, sums, codes, weights)
            for index, (column, panel) in enumerate(zip(columns, panels, strict=True)):
                steps, negated_sums, biases = ((panel + 64 * line).to(F32).load(lanes) for line in range(3))
                for row in rows:
                    step, zero = ((tile.to(F32) + 2 * row + each).load() for each in range(2))
                    total = negated_sums.times_plus(zero, sums[row][index].value.convert("sitofp", F32))
                    finish(row, column, total.times_plus(steps * step, biases))


def _has_dot_product(code: Code) -> bool:
    return ("avx512vnni" if code.lanes == 16 else "avxvnni") in code.features


def _register_block(code: Code) -> tuple[list[range], int]:
    """The rows that are summed together, and over how many vectors of outputs, to fill the registers."""
    if code.lanes == 16:
        return [range(ROWS)], 3
    return ([range(4), range(4, ROWS)], 3) if _has_dot_product(code) else ([range(ROWS)], 1)


def _accumulate(
    code: Code, sums: dict[int, list[Variable]], codes: Pointer, panels: Sequence[Pointer]
) -> None:
    """Add the products over 16 inputs. A lane takes four inputs at a time: a quad."""
    together = 1 if _has_dot_product(code) else 2
    for start in range(0, 4, together):
        quads = range(start, start + together)
        weights = [[(panel + 64 * quad).to(I32).load(code.lanes) for quad in quads] for panel in panels]
        for row, totals in sums.items():
            inputs = [(codes + PANEL * row + 4 * quad).to(I32).load().spread(code.lanes) for quad in quads]
            for total, own in zip(totals, weights, strict=True):
                total.value = _dot(code, total.value, inputs, own)


def _dot(code: Code, total: Value, inputs: list[Value], weights: list[Value]) -> Value:
    if _has_dot_product(code):
        return code.call(
            f"llvm.x86.avx512.vpdpbusd.{32 * code.lanes}", total.raw.type, total, *inputs, *weights
        )
    # The weights were rounded so that this sum fits 16 bits. It saves a quarter of the multiplications.
    halves = _pair_products(code, inputs[0], weights[0]) + _pair_products(code, inputs[1], weights[1])
    if code.lanes == 4:
        both = halves.view(I32, 4)
        return total + (both << 16 >> 16) + (both >> 16)
    name = "llvm.x86.avx2.pmadd.wd" if code.lanes == 8 else "llvm.x86.avx512.pmaddw.d.512"
    return total + code.call(name, total.raw.type, halves, halves.like(1))


def _pair_products(code: Code, inputs: Value, weights: Value) -> Value:
    """Unsigned bytes times signed bytes, with neighbours summed in 16 bits."""
    lanes = code.lanes
    if lanes == 4:
        inputs, weights = inputs.view(I16, 8), weights.view(I16, 8)
        return (inputs & 255) * (weights << 8 >> 8) + (inputs >> 8 & 255) * (weights >> 8)
    name = "llvm.x86.avx2.pmadd.ub.sw" if lanes == 8 else "llvm.x86.avx512.pmaddubs.w.512"
    return code.call(name, vector(I16, 2 * lanes), inputs.view(I8, 4 * lanes), weights.view(I8, 4 * lanes))
