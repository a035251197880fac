"""YAML in which text stays text: `no`, `007` and `4.10` are left for the field's own type to read."""

import re
from typing import Any, ClassVar

import yaml

from judgeforge_core.domain.errors import InputError, TooLargeError

MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 50

_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]{0,99})",
    "float": r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_KINDS = {_TAG + kind for kind in (*_PLAIN, "str", "seq", "map")}
# Fields without a type of their own, whose numbers and booleans are as YAML spells them.
_UNTYPED = ("parameters", "examples")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar(_TAG + "str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
for _kind, _pattern in _PLAIN.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)


def dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def load(text: str) -> Any:
    """No message quotes a value, since a misplaced one may be an API key."""
    try:
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        start = f" (in what starts on line {marks[-1]})" if marks[0] != marks[-1] else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        problem = re.sub(r"(alias|anchor|handle) .*", r"\1", problem)
        if "'\\t'" in problem:
            problem = "a tab is used to indent; use spaces"
        elif "mapping values are not allowed" in problem:
            problem = "check the indentation, put an ordinary space after each key, and quote text with a colon"
        raise InputError(f"line {marks[0]}: not valid YAML{start}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"line {line}: YAML cannot hold the control character that is there.") from None
    except RecursionError:
        raise TooLargeError(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except (ValueError, OverflowError):
        raise InputError("Not valid YAML: a \\U escape or a %YAML version is out of range.") from None
    return None if root is None else _Builder().value(root, ())


def shown_key(key: object) -> str:
    """A key as messages show it. A slip such as `{api_key:sk-1}` turns a secret into a key."""
    return str(key) if re.fullmatch(r"[^\W\d]{1,25}(?:[- ][^\W\d]{1,12})?|\d{1,4}", str(key)) else "…"


class _Builder:
    """Counts what it builds, since a few aliases can stand for billions of values."""

    def __init__(self) -> None:
        self._values = self._characters = 0

    def value(self, node: yaml.Node, path: tuple[str, ...], depth: int = 0) -> Any:
        self._values += 1
        self._characters += len(node.value)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            raise TooLargeError(
                f"{_line(node)}: with its aliases spelt out, the file passes the limit of {MAX_VALUES:,} "
                f"values, {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels."
            )
        if node.tag not in _KINDS:
            raise InputError(f"{_line(node)}: YAML tags are not read. Put quotes around text that starts with !.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(child, path, depth + 1) for child in node.value]
        return _scalar(node, path[1] if len(path) > 1 else "")

    def _mapping(self, node: yaml.Node, path: tuple[str, ...], depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        seen = set()
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{_line(key)}: a key must be text. Put quotes around text with {{ or [.")
            if key.value in seen:
                raise InputError(f"{_line(key)}: the key '{shown_key(key.value)}' appears twice. Keep one.")
            seen.add(key.value)
            self._characters += len(key.value)
            if key.tag == _TAG + "merge":
                found = self.value(child, path, depth)
                for base in found if isinstance(found, list) else [found]:
                    if not isinstance(base, dict):
                        raise InputError(f"{_line(key)}: << can only merge in a set of fields.")
                    merged = base | merged
            else:
                own[key.value] = self.value(child, (*path, key.value), depth)
        return merged | own


def _line(node: yaml.Node) -> str:
    return f"line {node.start_mark.line + 1}"


def _scalar(node: yaml.Node, field: str) -> Any:
    text, kind = node.value, node.tag.removeprefix(_TAG)
    if kind not in _PLAIN or not re.fullmatch(_PLAIN[kind], text):
        return text
    if kind == "null":
        return text if field in ("categories", "good") and text else None
    if field == "where" and kind == "bool":
        return text.lower()
    if field not in _UNTYPED or kind == "merge":
        return text
    return text.lower() == "true" if kind == "bool" else int(text) if kind == "int" else float(text)
