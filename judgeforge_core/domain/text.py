"""Text that Postgres and the model SDKs can take."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def clean_all(value: Any) -> Any:
    """`clean` every string in a JSON-like value, keys included."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, dict):
        return {clean_all(key): clean_all(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [clean_all(child) for child in value]
    return value


def shorten(text: str, length: int = 120) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a name cannot hold line breaks or control characters")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    BeforeValidator(clean_all),
    AfterValidator(_printable),
]
