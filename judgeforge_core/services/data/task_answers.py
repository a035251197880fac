"""Take a row's answer away, and put in its place what a bot's function returned."""

from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.files.message_cells import reply_in
from judgeforge_core.files.rows import cell_text

MAX_ERROR_CHARACTERS = 2000
_OF_THE_ANSWER = ("error", "bot_error")
_FIELDS = ("output", "context", "steps", "tools")


def unanswered(item: Item) -> Item:
    """Keep the question. A turn keeps its time too, which orders its conversation."""
    metadata = {key: value for key, value in item.metadata.items() if key not in _OF_THE_ANSWER}
    when = item.created_at if item.session_id else None
    return item.model_copy(update={"output": None, "steps": None, "metadata": metadata, "created_at": when})


def answered(question: Item, returned: object, error: str | None) -> Item:
    """An answer that cannot be stored is a missing one, so that it does not cost the others."""
    question = unanswered(question)
    if error is None:
        try:
            item = Item.parse(_fields(question, returned))
        except InputError as refusal:
            error = f"The task's answer cannot be used: {refusal}"
        else:
            if item.output is not None or item.steps:
                # Reading an answer in messages may respell the input, by which versions are paired.
                return item.model_copy(update={"input": question.input})
            error = str(item.metadata.get("error") or "The task returned None.")
    failure = {"error": shorten(clean(error), MAX_ERROR_CHARACTERS) or "The task failed.", "bot_error": True}
    return question.model_copy(update={"metadata": question.metadata | failure})


def _fields(question: Item, returned: object) -> dict[str, Any]:
    """A dict that has no `output` is itself the output, as JSON. Other keys beside one become metadata."""
    has_fields = isinstance(returned, dict) and ("output" in returned or returned.keys() <= {"context", "steps"})
    given: dict[str, Any] = dict(returned) if has_fields and isinstance(returned, dict) else {"output": returned}
    own = {field: given.pop(field) for field in _FIELDS if field in given}
    if (output := own.get("output")) is not None and not isinstance(output, str):
        own["output"] = reply_in(output) or cell_text(output)
    more = given.pop("metadata") if isinstance(given.get("metadata"), dict) else {}
    return question.model_dump() | own | {"metadata": question.metadata | given | more}
