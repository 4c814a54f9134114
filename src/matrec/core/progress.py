"""Progress bars with time left, shown only on a terminal and only for work that takes a while."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], label: str | None, total: int | None = None) -> Iterator[T]:
    """Iterate over `items` under a bar named `label`; None shows no bar."""
    if not (label and sys.stderr and sys.stderr.isatty()):
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, desc=label, total=total, delay=1, leave=False))
