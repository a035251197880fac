"""Find and rewrite the revisions that an upgrade brings into the shape of a turn."""

from collections.abc import Mapping

from judgeforge_core.store import items
from judgeforge_core.store.items import Encoded
from judgeforge_core.store.postgres import db


def candidates() -> dict[int, bool]:
    """List the revisions that may hold messages, steps or tools, each with whether its item came from a file."""
    sql = r"""
        SELECT r.id, NOT first.monitored FROM revisions r
        JOIN revisions first ON (first.item_id, first.revision) = (r.item_id, 1)
        WHERE r.as_sent IS NULL AND (left(r.input::text, 2) ~ '^(\[|"[\[{])' OR r.metadata::text ~ '"(steps|tools)"')
    """
    return {row[0]: row[1] for row in db.rows(sql)}


def replace(turns: Mapping[int, Encoded]) -> None:
    """Rewrite revisions by their id. Tags stay, since the rollups were summed under them."""
    db.run(
        f"""
        UPDATE revisions r
        SET input = g.input, output = g.output, output_b = g.output_b, steps = g.steps, tools = g.tools,
            metadata = g.metadata, words = array_to_tsvector(string_to_array(g.words, ' ')),
            twin_question = NULL, twin_answer = NULL, as_sent = json_build_object(
                'input', r.input, 'output', r.output, 'output_b', r.output_b, 'metadata', r.metadata)
        FROM {items.GIVEN} WHERE r.id = (%(ids)s::bigint[])[g.ordinality]
        """,
        rows=items.as_list(list(turns.values())),
        ids=list(turns),
    )


def mark_judged_conversations() -> None:
    """Note the datasets in which a model has judged a conversation in its earlier form."""
    db.run(
        """
        UPDATE datasets d SET reformed_at = now() WHERE d.id IN (
            SELECT r.dataset_id FROM revisions r
            WHERE json_typeof(r.input) = 'array' AND EXISTS (SELECT FROM calls c WHERE c.item_id = r.item_id))
        """
    )


def as_sent(revision_id: int) -> dict[str, object] | None:
    """Give the fields of a revision as they were before it was rearranged, if it was."""
    found: dict[str, object] | None = db.value("SELECT as_sent FROM revisions WHERE id = %(id)s", id=revision_id)
    return found
