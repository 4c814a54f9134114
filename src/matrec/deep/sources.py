"""Which backbones the `weights` setting supplies. Imports no torch, so that a plan can ask."""

from collections.abc import Iterable
from pathlib import Path

from matrec.core.errors import MatrecError


def supplied(names: Iterable[str], source: str | None) -> dict[str, str | None]:
    """For each backbone, `source` if that holds its weights, and None if the hub has to.

    A folder that holds none of them is refused: whoever names one does not expect the hub's weights.
    """
    sources = {name: source if find_weights(name, source) else None for name in names}
    if source and not any(sources.values()):
        wanted = " or ".join(f"{name}.safetensors" for name in sources)
        raise MatrecError(
            f"The weights folder {source} holds no {wanted} (or .pth). Rename your file to that, name the "
            "file itself, or leave `weights` unset to use the hub."
        )
    return sources


def local_weights(name: str, source: str | None) -> Path | None:
    """The file that `source` must supply for a backbone. None if there is no `source`."""
    return find_weights(name, supplied([name], source)[name])


def find_weights(name: str, source: str | None) -> Path | None:
    """`source` if it is a file, or the backbone's file in it if it is a folder with one."""
    if not source:
        return None
    path = Path(source).expanduser()
    if path.is_dir():
        return next(filter(Path.is_file, (path / f"{name}.safetensors", path / f"{name}.pth")), None)
    if not path.is_file():
        raise MatrecError(f"weights={source!r} does not exist. Name a file or a folder of weights.")
    return path
