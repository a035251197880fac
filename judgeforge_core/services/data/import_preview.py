"""Show the first items of a file as a judge would see them, before anything is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.files.items import ItemReader, LabelColumn
from judgeforge_core.files.rows import Table
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.services.data import sentences
from judgeforge_core.services.data.imports import is_open_conversation

ITEMS = 20


@dataclass(frozen=True, kw_only=True)
class Shown:
    place: str
    text: str
    remark: str  # why judges would skip it, if they would


def first_items(
    table: Table,
    mapping: Mapping[str, str],
    labels: Sequence[LabelColumn] = (),
    *,
    day_first: bool | None = None,
    skip_empty: bool = False,
    rule: Masking = OFF,
) -> list[Shown]:
    """Write each with all the parts that it has. A fault in these rows is raised as the import would raise it."""
    reader = ItemReader(table, mapping, labels, day_first=day_first, skip_empty=skip_empty)
    return [_shown(row.place, Masker(rule).item(row.item)) for row in islice(reader.rows(), ITEMS)]


def _shown(place: str, item: Item) -> Shown:
    as_a_whole = is_open_conversation(item)
    metric = Metric(
        name="preview",
        type="pairwise" if item.output_b is not None and not as_a_whole else "boolean",
        scope="conversation" if as_a_whole else "turn",
        requires_context=bool(item.context),
        requires_reference=bool(item.reference),
        requires_steps=bool(item.steps or item.tools),
    )
    written = item_text(item, [metric])
    remark = sentences.preview_remark(written.unseen, has_output=item.output is not None, as_a_whole=as_a_whole)
    return Shown(place=place, text=written.text, remark=remark)
