"""The files outside a source that it uses. A source without a table costs no heavy import."""

from pathlib import Path

from matrec.core.errors import MatrecError
from matrec.data.names import TABLE_SUFFIXES


def files_outside(source: Path, exclude: str = "") -> list[Path]:
    """What a table names, or what a folder's tables name beyond it. An unusable source names nothing."""
    inside = source.rglob("*") if source.is_dir() else [source]
    if not any(path.suffix.lower() in TABLE_SUFFIXES for path in inside):
        return []
    from matrec.data.layouts import read_lone_table
    from matrec.data.listing import read_tree
    from matrec.data.table import label_tables, read_table

    source = source.absolute()
    try:
        if source.is_dir():
            tree = read_tree(source, exclude)
            parts = [read_table(source, name, lambda: tree.photos, False) for name in label_tables(tree)]
        else:
            parts = [read_lone_table(source, False, exclude)]
    except MatrecError:
        return []
    files = (found.root / photo.path for found in parts for photo in found.photos)
    return [file for file in files if file.is_file() and not file.resolve().is_relative_to(source.resolve())]
