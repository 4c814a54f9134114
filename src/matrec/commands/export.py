"""A saved model as one ONNX file."""

from pathlib import Path
from typing import Any

from matrec.commands.outputs import check_output
from matrec.core.files import atomic
from matrec.model.exporting import export as exporting


def export(model: Any, out: Path) -> str:
    """Write the file once it has passed its check, and say so."""
    check_output(out, kind="onnx")
    content, difference = exporting.export(model)
    with atomic(out) as draft:
        draft.write_bytes(content)
    return (
        f"Exported {model.method} with {len(model.classes_)} classes to {out} ({len(content) / 1e6:.0f} MB). "
        f"On test pictures, its probabilities are within {difference:.3f} of the model's."
    )
