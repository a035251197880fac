"""Read and write lab.yaml. Text stays text: `no`, `007` and `4.10` are left for the field's own type to read."""

import re
from difflib import get_close_matches
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from judgeforge_core.domain import complaints, doors
from judgeforge_core.domain.datasets import DatasetEntry
from judgeforge_core.domain.errors import InputError, TooLargeError, describe_problems
from judgeforge_core.domain.judges import Judge, names_a_secret
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import LabFile
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.text import clean_all, name_key
from judgeforge_core.files.rows import quoted

Entry = Metric | Rubric | Judge | Jury | Monitor | DatasetEntry

MAX_LAB_BYTES = 2_000_000
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 50

_SECTIONS: dict[str, type[Entry]] = {
    "metrics": Metric,
    "rubrics": Rubric,
    "judges": Judge,
    "juries": Jury,
    "monitors": Monitor,
    "datasets": DatasetEntry,
}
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
_UNTYPED = ("parameters", "examples", "expected_tools", "json_schema")
_QUOTE_IT = "put quotes around text that starts with a sign such as @, %, *, &, !, | or >"
# By words of the parser's message. The first that fits is given.
_SYNTAX_ADVICE = {
    "'\\t'": "a tab is used to indent; use spaces",
    "mapping values": "check the indentation, put an ordinary space after each key, and quote text with a colon",
    "escape": "a backslash within double quotes must be doubled; or use single quotes",
    "quoted scalar": "a text lacks its closing quote",
    "flow sequence": "a comma or the closing ] is missing",
    "flow mapping": "a comma or the closing } is missing",
    "flow node": "a value or a closing bracket is missing",
    "simple key": "a colon and a space are missing after the key",
    "single document": "remove the line with ---, since the file must be one document",
    "undefined alias": "no & defines this name; put quotes around text that starts with *",
    "duplicate anchor": "two entries have the same name after &",
    "block mapping": "line up the keys of one entry, and let nothing follow a closing quote or bracket",
    "block collection": "line up the dashes of one list, and indent each entry's keys alike",
    "not allowed here": "start each entry of a list on a line of its own",
}


def read_lab(data: bytes) -> LabFile:
    if len(data) > MAX_LAB_BYTES:
        raise TooLargeError(f"A lab file is limited to {MAX_LAB_BYTES // 10**6} MB. Split it in several.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: the file is not UTF-8 text. Save it as UTF-8.") from None
    return parse_lab(_load(text))


def parse_lab(document: Any) -> LabFile:
    """Build and check a lab from parsed YAML or JSON."""
    document = clean_all(document)
    sections = f"A lab file has the sections {', '.join(_SECTIONS)}."
    if not isinstance(document, dict):
        raise InputError(f"The file {'is empty' if document is None else 'has no sections'}. {sections}")
    _refuse_secrets("The file", document)
    for section in document:
        if section not in _SECTIONS:
            raise InputError(f"'{_shown_key(section)}' is not a section. {sections}")
    return LabFile.parse(**{section: _section(section, entries) for section, entries in document.items()})


def write_lab(lab: LabFile) -> str:
    document = lab.model_dump(mode="json", exclude_defaults=True)
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _section(section: str, entries: Any) -> list[Entry]:
    if entries and not isinstance(entries, list):
        raise InputError(f"{section}: must be a list. Start each entry with a dash, as in '- name: ...'.")
    found: dict[str, tuple[int, Entry]] = {}
    for number, fields in enumerate(entries or [], start=1):
        entry = _entry(section, number, fields)
        name = entry.title if isinstance(entry, Monitor) else entry.name
        first, _ = found.setdefault(name_key(name), (number, entry))
        if first != number:
            raise InputError(f"{section}: entries {first} and {number} are both named {quoted(name)}.")
    return [entry for _, entry in found.values()]


def _entry(section: str, number: int, fields: Any) -> Entry:
    if not isinstance(fields, dict):
        raise InputError(f"{section}, entry {number}: must be a set of fields, such as {{name: ...}}.")
    name = fields.get("name")
    place = f"{section}, {quoted(name)}" if name and isinstance(name, str) else f"{section}, entry {number}"
    _refuse_secrets(place, fields)
    _refuse_secrets(place, fields.get("parameters"))
    model = _SECTIONS[section]
    # A field that is left empty takes its default. Only for the temperature does null say something else.
    given = {
        key: value
        for key, value in fields.items()
        if value is not None or key == "temperature" or key not in model.model_fields
    }
    if isinstance(given.get("type"), str):
        given["type"] = name_key(given["type"])
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{place}: {_problems(error, list(model.model_fields))}.") from None


def _refuse_secrets(place: str, fields: Any) -> None:
    if names_a_secret(fields):
        raise InputError(
            f"{place}: an api_key does not belong in a lab file. Set the provider's environment variable "
            "(such as OPENAI_API_KEY) or JUDGE_<NAME>_API_KEY, or paste the key on the Judges page. "
            "For a header, list only its name in secret_headers."
        )


def _problems(error: ValidationError, known: list[str]) -> str:
    """Unlike `describe`, this hides unknown keys that could be secrets, and suggests the field meant."""
    problems = []
    for problem in error.errors(include_input=False):
        place = complaints.place_of(problem)
        shown = {**problem, "loc": [part if isinstance(part, int) else _shown_key(part) for part in place]}
        is_unknown = problem["type"] == "extra_forbidden" and len(place) == 1
        if is_unknown and (close := get_close_matches(str(place[0]).casefold(), known, 1)):
            shown |= {"type": "value_error", "ctx": {"error": f"not a known field (is {close[0]} meant?)"}}
        problems.append(shown)
    with doors.entered("command"):  # the file has the same keys, whichever door it came through
        return describe_problems(problems)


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


def _load(text: str) -> Any:
    """Parse the YAML. No message quotes a value, since a misplaced one may be an API key."""
    try:
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        start = f" (in what starts on line {marks[-1]})" if marks[0] != marks[-1] else ""
        said = f"{error.context} {error.problem}"
        problem = next((advice for sign, advice in _SYNTAX_ADVICE.items() if sign in said), _QUOTE_IT)
        raise InputError(f"line {marks[0]}: not valid YAML{start}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"line {line}: YAML cannot hold the control character that is there.") from None
    except RecursionError:
        raise TooLargeError(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except (ValueError, OverflowError):
        raise InputError("Not valid YAML: a \\U escape or a %YAML version is out of range.") from None
    return None if root is None else _Builder().value(root, ())


def _shown_key(key: object) -> str:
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
                raise InputError(f"{_line(key)}: the key '{_shown_key(key.value)}' appears twice. Keep one.")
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
