"""An answer of the API that shows as a sentence and a table."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 20


class Report(Mapping[str, Any]):
    """Read the API's keys as from a dict. `summary` says what was found, and `table` has the main figures."""

    def __init__(
        self, document: Mapping[str, Any], summary: str, rows: Sequence[Mapping[str, Any]], columns: Sequence[str]
    ) -> None:
        self._document, self._rows, self._columns = document, rows, columns
        self.summary = summary

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(list(self._rows), columns=list(self._columns))

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=SHOWN_ROWS, max_colwidth=60) if self._rows else ""
        return printable(f"{self.summary}\n{table}".strip())

    def _repr_html_(self) -> str:
        return as_html(self.summary, self.table, self.get("url"))


class Diff(Report):
    """One version against an earlier one, with a row for each metric."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        columns = ("metric", "n", "difference", "interval", "verdict", "broken", "fixed")
        super().__init__(document, document["conclusion"], document["metrics"], columns)
        self.verdict: str = document["verdict"]
        self.url: str = document["url"]


def as_html(summary: str, table: pd.DataFrame, url: str | None) -> str:
    """The classes keep MathJax from reading users' dollar signs as formulas."""
    parts = [f"<p>{html.escape(summary)}</p>"]
    if len(table):
        parts.append(table.to_html(index=False, escape=True, max_rows=SHOWN_ROWS, na_rep=""))
    if url and url.startswith(("http://", "https://")):
        parts.append(f'<p><a href="{html.escape(url)}">Open in JudgeForge</a></p>')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
