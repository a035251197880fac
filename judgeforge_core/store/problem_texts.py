"""The texts of problems that may quote an item: names, definitions, comments, notes, and what was made from them."""

from judgeforge_core.domain.quotes import DELETED, Phrase
from judgeforge_core.domain.text import fold, is_unspaced, name_key, word_matches, words
from judgeforge_core.store import instruction_texts, notes, problems, tracking
from judgeforge_core.store.postgres import db

_OF_DATASET = "problem_id IN (SELECT id FROM problems WHERE dataset_id = %(dataset)s)"
# Each table and column, with the condition for a dataset's rows.
_PLACES = (
    ("problems", "definition", "dataset_id = %(dataset)s"),
    ("problem_entries", "text", _OF_DATASET),
    ("problem_items", "reason", _OF_DATASET),
    ("fixes", "note", _OF_DATASET),
    ("release_notes", "text", "dataset_id = %(dataset)s"),
    ("alerts", "title", "dataset_id = %(dataset)s"),
    ("alerts", "body", "dataset_id = %(dataset)s"),
    # A provider's error may quote what it was sent.
    ("alerts", "body", "dataset_id IS NULL AND NOT starts_with(event, 'week:')"),
    ("tunings", "step", "dataset_id = %(dataset)s"),
)


def every(dataset_id: int) -> list[str]:
    """List what people and models wrote of a dataset's problems. The history has their earlier wordings."""
    sql = f"""
        SELECT unnest(ARRAY[name, definition]) FROM problems WHERE dataset_id = %(dataset)s
        UNION SELECT text FROM problem_entries WHERE {_OF_DATASET}
        UNION SELECT text FROM notes WHERE dataset_id = %(dataset)s
        UNION SELECT note FROM fixes WHERE {_OF_DATASET}
        UNION SELECT reason FROM problem_items WHERE {_OF_DATASET}
        UNION SELECT text FROM release_notes WHERE dataset_id = %(dataset)s
        UNION SELECT outcome ->> 'conclusion' FROM tunings
              WHERE dataset_id = %(dataset)s AND outcome ->> 'verdict' = 'stopped'
    """
    return db.column(sql, dataset=dataset_id)


def is_in_other_items(dataset_id: int | None, quote: str) -> bool:
    """Tell whether an item that is left has all the words of a quote, or without spaces, the quote itself.

    Without a dataset, all are asked.
    """
    # OFFSET 0 has the index of words asked first, since the planner cannot tell a rare word from a common one.
    sql = """
        SELECT EXISTS (SELECT FROM (SELECT dataset_id, input, output, reference, context FROM revisions
                                    WHERE latest AND words @@ %(query)s::tsquery OFFSET 0) AS r
                       WHERE dataset_id = coalesce(%(dataset)s::bigint, dataset_id)
                         AND NOT EXISTS (SELECT FROM unnest(%(exact)s::text[]) AS part
                                         WHERE strpos(concat(input, output, reference, context), part) = 0))
    """
    query = " & ".join(f"'{word}'" for word in words(quote))
    # The index ignores accents, but another user's "Muller" is no reason to keep "Müller".
    accented = [found[0] for found in word_matches(quote) if fold(found[0]) != found[0].casefold()]
    return bool(db.value(sql, query=query, dataset=dataset_id, exact=[quote] if is_unspaced(quote) else accented))


def take_out(dataset_id: int, quote: Phrase) -> None:
    values = {"dataset": dataset_id, "pattern": quote.pattern, "deleted": DELETED}
    for table, column, where in _PLACES:
        db.run(
            f"UPDATE {table} SET {column} = regexp_replace({column}, %(pattern)s, %(deleted)s, 'g') "
            f"WHERE {where} AND {column} ~ %(pattern)s",
            **values,
        )
    db.run(
        f"UPDATE fixes SET result = jsonb_set(result::jsonb, '{{note}}', to_jsonb(note))::json WHERE {_OF_DATASET}",
        dataset=dataset_id,
    )
    db.run(
        """
        UPDATE tunings SET outcome = jsonb_set(outcome::jsonb, '{conclusion}', to_jsonb(
            regexp_replace(outcome ->> 'conclusion', %(pattern)s, %(deleted)s, 'g')))::json
        WHERE dataset_id = %(dataset)s AND outcome ->> 'conclusion' ~ %(pattern)s
        """,
        **values,
    )
    for note in notes.holding(dataset_id, quote.text):
        notes.reword(note, quote.taken_from(note.text))
    for problem in problems.every(dataset_id):
        if (name := quote.taken_from(problem.name)[:100]) != problem.name[:100]:
            if name_key(name) in {name_key(other.name) for other in problems.every(dataset_id)}:
                name = f"{name[:80]} ({problem.id})"
            sql = "UPDATE problems SET name = %(name)s, name_key = %(key)s WHERE id = %(id)s"
            db.run(sql, id=problem.id, name=name, key=name_key(name))
        if link := tracking.link_of(problem.id):
            instruction_texts.take_out([quote], link.metric_id)
