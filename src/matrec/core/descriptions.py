"""A setting is described once, by the comment on its field. This reads those comments."""

import inspect
import re
from dataclasses import fields
from functools import cache

_FIELD = re.compile(
    r"^(?:    # (?P<above>.*)\n)?    (?P<name>\w+): [^#\n]*(?:# (?P<beside>.*))?$", re.MULTILINE
)


class Docstring:
    """A class's `__doc__`, with its parameters. They are read from the source only if someone looks."""

    def __init__(self, text: str | None) -> None:
        self.text = inspect.cleandoc(text or "")

    def __get__(self, instance: object, cls: type) -> str:
        lines = ["Parameters", "----------"]
        for name, text in descriptions(cls).items():
            lines += [f"{name} : default={getattr(cls, name, None)!r}", *[f"    {text}"] * bool(text)]
        return (
            self.text if "\nParameters\n" in self.text else "\n\n".join([self.text, "\n".join(lines)]).strip()
        )


def descriptions(cls: type) -> dict[str, str]:
    """The comment beside, or else above, each field of a settings class, inherited ones included."""
    found: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        found |= _own(base) if "__dataclass_fields__" in vars(base) else {}
    return {field.name: found.get(field.name, "") for field in fields(cls)}


@cache
def _own(cls: type) -> dict[str, str]:
    try:
        source = inspect.getsource(cls)
    except (OSError, TypeError):  # a class typed into an interpreter
        return {}
    comments = {match["name"]: match["beside"] or match["above"] for match in _FIELD.finditer(source)}
    return {name: text for name, text in comments.items() if text}
