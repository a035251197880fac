"""What a judge's extra HTTP headers may be. No message repeats a value, or a name that may be a misplaced one."""

import re
from collections.abc import Mapping, Sequence

MAX_HEADERS = 30
MAX_VALUE_CHARACTERS = 8000

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
# These frame the request, or send it elsewhere.
_RESERVED = re.compile(
    r"host|content-(length|type|encoding)|(accept|transfer)-encoding|connection|keep-alive|te|trailer|upgrade|expect"
    r"|proxy-.*"
)
_SECRET_NAME = re.compile(r"authorization|api.?key|secret|password|credential|cookie|(key|token|auth|jwt)$")
_SECRET_VALUE = re.compile(r"(bearer|basic) \S+$|sk-\S{16}", re.IGNORECASE)
_ROUTING_NAME = re.compile(r"model|deployment|provider|engine|config|route|routing|target|backend|upstream")


def check_names(names: Sequence[str]) -> None:
    if len(names) > MAX_HEADERS:
        raise ValueError(f"a judge takes at most {MAX_HEADERS} headers")
    seen: set[str] = set()
    for name in names:
        if not _NAME.fullmatch(name):
            raise ValueError("a header's name holds only letters, digits, '-', '_' and '.'")
        if _RESERVED.fullmatch(name.lower()):
            raise ValueError(f"the header {name} belongs to the connection, and cannot be set")
        if name.lower() in seen:
            raise ValueError(f"the header {name} is given twice")
        seen.add(name.lower())


def picking_the_model(headers: Mapping[str, str]) -> dict[str, str]:
    """Give those by which a gateway may choose the model, such as `azureml-model-deployment`."""
    return dict(sorted((name.lower(), value) for name, value in headers.items() if _ROUTING_NAME.search(name.lower())))


def is_sendable(value: str) -> bool:
    """Tell whether a value fits on one header line. A line break would start another header."""
    return 0 < len(value) <= MAX_VALUE_CHARACTERS and value.isascii() and value.isprintable()


def unsendable(name: str) -> str:
    return f"the value of {name} must be one line of 1 to {MAX_VALUE_CHARACTERS:,} ASCII characters"


def looks_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name.lower()) or _SECRET_VALUE.match(value))
