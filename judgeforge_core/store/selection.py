"""A `Selection` as SQL over `revisions r`."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from judgeforge_core.domain.expiry import ID_KEYS
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection, Source
from judgeforge_core.domain.text import clean, name_key, phrase_words, words
from judgeforge_core.store import definitions, explanations, masking, notes
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer

MAX_SEARCH_WORDS = 20
BLANK = r"r.output ~ '^\s*$'"
# Of `current_scores c`: it was given to the answer that the item has now.
NOT_REPLACED = f"""
    NOT EXISTS (SELECT FROM revisions edited JOIN scores given ON given.id = c.score_id
                WHERE edited.item_id = c.item_id AND edited.latest AND edited.answer_since > 1
                  AND NOT {has_answer("given.revision", "edited")} OFFSET 0)
"""
EXPLAINED = "w.words @@ (%(phrase)s::tsquery && %(of_dataset)s::tsquery)"  # of `explanation_words w`
_NOT_A_CATEGORY = "^(-?[0-9]|true$|false$|$)"  # what the index `current_by_category` leaves out
_FEEDBACK = "r.item_id IN (SELECT item_id FROM feedback WHERE dataset_id = %(dataset)s AND {})"
# Of `revisions r`: it has a verdict, and all are in the good half of their scale. A judge error is no pass. A jury
# speaks for the judges, unless one is named. A conversation's verdict, on a later turn, holds for this one too.
_PASSED = f"""
    (SELECT bool_and(c.status = 'ok' AND (
                (c.number - m.middle) * m.direction > 0 OR c.metric_id || ':' || c.bucket = ANY(%(good)s::text[])))
     FROM (SELECT r.item_id UNION ALL
           SELECT later.item_id FROM revisions later
           WHERE cardinality(%(of_conversations)s::bigint[]) > 0 AND later.latest
             AND (later.dataset_id, later.session) = (r.dataset_id, r.session)
             AND (later.created_at, later.item_id) > (r.created_at, r.item_id)) AS turn
     CROSS JOIN LATERAL (SELECT * FROM current_scores WHERE item_id = turn.item_id OFFSET 0) AS c
     JOIN unnest(%(graded)s::bigint[], %(scales)s::integer[], %(middles)s::float8[], %(directions)s::integer[])
         AS m (id, scale, middle, direction) ON (m.id, m.scale) = (c.metric_id, c.schema_version)
     WHERE c.status <> 'skipped' AND (c.item_id = r.item_id OR c.metric_id = ANY(%(of_conversations)s::bigint[]))
       AND coalesce(c.judge_id = %(passed_by)s::bigint, c.judge_id = ANY(%(juries)s::bigint[]) OR NOT EXISTS (
           SELECT FROM current_scores jury WHERE (jury.item_id, jury.metric_id) = (c.item_id, c.metric_id)
             AND jury.schema_version = c.schema_version AND jury.judge_id = ANY(%(juries)s::bigint[]) OFFSET 0))
       AND {NOT_REPLACED})
"""
_THE_REVISION = "id = %(the_revision)s::bigint"
_IS_DOWN = _FEEDBACK.format("NOT value")
# The CASE keeps the planner from reading the scores of every item before it looks at the thumbs.
_DOWN_BUT_PASSED = f"""
    {_IS_DOWN} AND CASE WHEN (SELECT NOT value FROM feedback WHERE item_id = r.item_id) THEN {_PASSED} END
"""


@dataclass(frozen=True)
class Chosen:
    """A condition on `revisions r`, with the values of its placeholders."""

    where: str
    values: dict[str, Any] = field(default_factory=dict)
    limit: int | None = None
    is_one_revision: bool = False  # then one plan suits every value, and a statement may be `db.PREPARED`

    @property
    def revisions(self) -> str:
        """A subquery of the chosen revisions."""
        first = " ORDER BY r.item_id LIMIT " + str(int(self.limit)) if self.limit is not None else ""
        columns = "r.id, r.item_id, r.revision, r.edit, r.dataset_id, r.session, r.created_at, r.expired_at"
        # Looked up first, since every index looks as good as the key to a plan that is made while the table is small.
        source = f"(SELECT * FROM revisions WHERE {_THE_REVISION} OFFSET 0)" if self.is_one_revision else "revisions"
        return f"(SELECT {columns} FROM {source} r WHERE {self.where}{first})"

    def narrowed(self, condition: str, **values: object) -> "Chosen":
        return replace(self, where=f"{self.where} AND {condition}", values=self.values | values)

    def with_text(self) -> "Chosen":
        """Narrow to the revisions that have not expired."""
        return self.narrowed("r.expired_at IS NULL")

    def among(self, revision_ids: list[int]) -> "Chosen":
        return self.narrowed("r.id = ANY(%(among)s)", among=revision_ids)

    def at_either_end(self, count: int) -> "Chosen":
        """Narrow to the dataset's oldest and newest `count` items, which bounds the work."""
        end = "(SELECT id FROM revisions WHERE dataset_id = %(dataset)s AND latest ORDER BY {} LIMIT %(ends)s)"
        both = f"{end.format('created_at, item_id')} UNION {end.format('created_at DESC, item_id DESC')}"
        return self.narrowed(f"r.id = ANY(ARRAY({both}))", ends=count)

    def among_newest(self, count: int) -> "Chosen":
        """Narrow to the dataset's newest `count` items, which bounds the work."""
        newest = """
            SELECT id FROM revisions WHERE dataset_id = %(dataset)s AND latest
            ORDER BY created_at DESC, item_id DESC LIMIT %(newest)s
        """
        return self.narrowed(f"r.id = ANY(ARRAY({newest}))", newest=count)

    def some(self, count: int) -> list[int]:
        """Give up to `count` revision ids, whichever come first."""
        return db.column(f"SELECT id FROM {self.revisions} AS chosen LIMIT %(count)s", count=count, **self.values)

    def oldest(self, count: int) -> list[int]:
        """Do as `some`, but give the same ones each time."""
        sql = f"SELECT id FROM {self.revisions} AS chosen ORDER BY created_at, item_id LIMIT %(count)s"
        return db.column(sql, count=count, **self.values)

    def count_with_text(self) -> int:
        """Count all and take away the expired, since an index is enough for each."""
        if self.limit is not None:
            return self.with_text().count()
        return self.count() - self.narrowed("r.expired_at IS NOT NULL").count()

    def count(self, cap: int | None = None) -> int:
        sql = f"SELECT count(*) FROM (SELECT FROM {self.revisions} AS chosen LIMIT %(cap)s) AS counted"
        return int(db.value(sql, cap=cap, **self.values))


def of_revisions(revision_ids: list[int]) -> Chosen:
    if len(revision_ids) == 1:
        return Chosen(f"r.{_THE_REVISION}", {"the_revision": revision_ids[0]}, is_one_revision=True)
    return Chosen("r.id = ANY(%(revision_ids)s)", {"revision_ids": revision_ids})


def choose(dataset_id: int, selection: Selection, *, probing: bool = False) -> Chosen:
    """`probing` is for a bounded number of revisions, each of which then looks its explanations up."""
    s = selection
    values = {
        "dataset": dataset_id,
        "split": s.split,
        "tags": [tag_as_stored(dataset_id, clean(tag)) for tag in s.tags],
        "query": _query(words(s.words)),
        "phrase": _query(phrase_words(s.words)),
        "of_dataset": f"'{explanations.dataset_word(dataset_id)}'",
        "unexplained": list(s.unexplained),
        "since": s.since,
        "until": s.until,
        "item_ids": list(s.item_ids or ()),
        "status": s.status,
        "at_least": s.at_least,
        "at_most": s.at_most,
        "label": s.label and clean(s.label),
        "metric_id": _definition(s.metric, "metric"),
        "judge_id": _definition(s.judge, "judge"),
    }
    if s.feedback == "down_but_passed":
        values |= what_passes(s)
    scored = f"SELECT FROM current_scores c WHERE c.item_id = r.item_id AND {score_conditions(s)}"
    queued = "SELECT item_id FROM run_items WHERE state = '{}'"
    if s.judge:
        queued += " AND judge_id = %(judge_id)s"
    # The two states are asked for apart, since each has a partial index of its own.
    conditions = {
        "r.dataset_id = %(dataset)s AND r.latest": True,
        "coalesce(r.split, (SELECT assigned_split FROM items WHERE id = r.item_id)) = %(split)s": s.split,
        "r.tags @> %(tags)s::text[]": s.tags,
        _has_words(s.words_in, probing=probing): values["query"],
        "false": s.words.strip() and not values["query"],
        "r.created_at >= %(since)s": s.since,
        "r.created_at < %(until)s": s.until,
        "r.item_id = ANY(%(item_ids)s::bigint[])": s.item_ids is not None,
        "r.item_id IN (SELECT item_id FROM standing_reviews WHERE dataset_id = %(dataset)s)": s.labelled,
        _FEEDBACK.format("(value IS NOT NULL OR comment <> '')"): s.feedback == "any",
        _FEEDBACK.format("value"): s.feedback == "up",
        _IS_DOWN: s.feedback == "down",
        _DOWN_BUT_PASSED: s.feedback == "down_but_passed",
        f"EXISTS ({scored})": s.about_scores,
        f"NOT EXISTS ({scored})": s.status == "unjudged",
        f"r.item_id IN ({queued.format('pending')} UNION ALL {queued.format('leased')})": s.status == "pending",
    }
    return Chosen(db.all_of(conditions), values, s.limit)


def tag_as_stored(dataset_id: int, tag: str) -> str:
    """Take a real user or session id for its token, where the dataset has that."""
    key, _, value = tag.partition("=")
    if key not in ID_KEYS:
        return tag
    sql = "SELECT FROM revisions WHERE dataset_id = %(id)s AND latest AND tags @> ARRAY[%(tag)s::text] LIMIT 1"
    masked = (f"{key}={form}" for form in masking.stored_forms(value)[1:])
    return next((each for each in masked if db.rows(sql, id=dataset_id, tag=each)), tag)


def _query(wanted: list[str]) -> str:
    """Each word also matches longer ones that start with it. Splitting into words left nothing to escape."""
    return " & ".join(f"'{word}':*" for word in wanted[:MAX_SEARCH_WORDS])


def _has_words(sources: tuple[Source, ...], *, probing: bool) -> str:
    explained = f"""
        SELECT FROM explanation_words w WHERE (w.item_id, w.answer_since) = (r.item_id, r.answer_since)
           AND {EXPLAINED} AND w.item_id <> ALL(%(unexplained)s::bigint[])
    """
    noted = f"""
        SELECT FROM notes n WHERE n.item_id = r.item_id AND n.dataset_id = %(dataset)s AND {notes.IS_CURRENT}
           AND n.words @@ %(phrase)s::tsquery
    """
    conditions = {
        "texts": "r.words @@ %(query)s::tsquery",
        "notes": f"EXISTS ({noted})",
        "explanations": f"EXISTS ({explained} {'OFFSET 0' if probing else ''})",
    }
    if len(sources) == 1:
        return conditions[sources[0]]
    # With OR, none of them could use its index.
    each = (f"SELECT r.item_id FROM revisions r WHERE r.latest AND {conditions[source]}" for source in sources)
    return f"r.item_id IN ({' UNION ALL '.join(each)})"


def score_conditions(s: Selection) -> str:
    """Write the selection's conditions on `current_scores c`, with the placeholders of `choose`."""
    conditions = {
        "c.dataset_id = %(dataset)s": True,
        NOT_REPLACED: True,
        "c.metric_id = %(metric_id)s": s.metric,
        "c.judge_id = %(judge_id)s": s.judge,
        "c.status = %(status)s": s.status in ("ok", "failed", "skipped"),
        "c.number >= %(at_least)s": s.at_least is not None,
        "c.number <= %(at_most)s": s.at_most is not None,
        "c.bucket = %(label)s": s.label is not None,
        f"c.bucket !~ '{_NOT_A_CATEGORY}'": s.label and not re.match(_NOT_A_CATEGORY, s.label),
        # A bound means something else on an earlier scale.
        """c.schema_version = (SELECT schema_version FROM versions v JOIN definitions d ON d.id = v.definition_id
                               WHERE d.id = %(metric_id)s AND v.version = d.version)""": (
            s.metric and (s.at_least, s.at_most, s.label) != (None, None, None)
        ),
        "c.created_at >= %(since)s": s.since,
        "c.created_at < %(until)s": s.until,
    }
    return db.all_of(conditions)


def what_passes(s: Selection) -> dict[str, Any]:
    """Give the values for `_PASSED`. A categorical metric passes by its good categories, so it has no direction."""
    metrics = [each.of_kind(Metric) for each in definitions.all_current() if isinstance(each.spec, Metric)]
    metrics = [m for m in metrics if (name_key(m.name) == name_key(s.metric) if s.metric else not m.archived)]
    metrics = [m for m in metrics if m.spec.has_direction]
    return {
        "graded": [m.id for m in metrics],
        "scales": [m.schema_version for m in metrics],
        "middles": [(m.spec.min + m.spec.max) / 2 for m in metrics],
        "directions": [0 if m.spec.good else 1 if m.spec.higher_is_better else -1 for m in metrics],
        "good": [f"{m.id}:{category}" for m in metrics for category in m.spec.good],
        "of_conversations": [m.id for m in metrics if m.spec.scope == "conversation"],
        "juries": db.column("SELECT id FROM definitions WHERE kind = 'jury'"),
        "passed_by": _definition(s.judge, "judge") if s.judge else None,
    }


def _definition(name: str | None, kind: str) -> int:
    """An id rather than a join, so that the planner can tell how rare a match is. 0 matches nothing."""
    sql = "SELECT id FROM definitions WHERE replace(kind, 'jury', 'judge') = %(kind)s AND name_key = %(key)s"
    return (name and db.value(sql, kind=kind, key=name_key(name))) or 0
