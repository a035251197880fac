"""The texts of metrics and judges that may quote an item, in every version and variant, and the prompts with them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import reduce

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.quotes import Phrase
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import djb2
from judgeforge_core.store import definitions
from judgeforge_core.store.postgres import db

Reword = Callable[[str], str]


def every() -> dict[str, datetime]:
    """Give each text, with the time at which it was first stored."""
    found: dict[str, datetime] = {}
    for version in _versions():
        for text in filter(None, _texts(version.spec)):
            found[text] = min(version.created_at, found.get(text, version.created_at))
    return found


def first_arrival(item_ids: list[int]) -> datetime | None:
    sql = "SELECT min(received_at) FROM revisions WHERE item_id = ANY(%(ids)s::bigint[])"
    found: datetime | None = db.value(sql, ids=item_ids)
    return found


def take_out(phrases: Sequence[Phrase], metric_id: int | None = None) -> None:
    """Take them out of all metrics and judges, or out of one metric. The caller holds the lock on definitions.

    Versions change in place and all alike, so those that asked the same still do: no trend is cut, no score outdated.
    """

    def reword(text: str) -> str:
        return reduce(lambda left, phrase: phrase.taken_from(left), phrases, text)

    changed = [each for each in _versions(metric_id) if any(reword(text) != text for text in _texts(each.spec))]
    if not changed:
        return
    db.run("SET LOCAL judgeforge.erasing = 'on'")
    for version in changed:
        spec = _reworded(version.spec, reword).model_dump_json()
        db.run("UPDATE versions SET spec = %(spec)s WHERE id = %(id)s", id=version.version_id, spec=spec)
    _reword_prompts(changed, reword)


def _versions(metric_id: int | None = None) -> list[Versioned[Spec]]:
    sql = """
        SELECT v.id FROM versions v JOIN definitions d ON d.id = v.definition_id
        WHERE d.kind IN ('metric', 'judge') AND d.id = coalesce(%(id)s::bigint, d.id)
    """
    return list(definitions.by_version_id(Spec, db.column(sql, id=metric_id)).values())


def _texts(spec: Spec) -> list[str]:
    if isinstance(spec, Metric):
        return [spec.judge_instructions, spec.explanation]
    assert isinstance(spec, Judge)
    reasons = [example.explanation for shown in spec.examples.values() for example in shown]
    return [*spec.instructions.values(), spec.template or "", *reasons]


def _reworded(spec: Spec, reword: Reword) -> Spec:
    def fitted(owner: Spec, field: str) -> str:
        """What stands for a quote may be longer than it was."""
        (limit,) = (each.max_length for each in type(owner).model_fields[field].metadata)
        return reword(getattr(owner, field))[:limit]

    if isinstance(spec, Metric):
        return spec.changed(**{field: fitted(spec, field) for field in ("judge_instructions", "explanation")})
    assert isinstance(spec, Judge)
    return spec.changed(
        instructions={name: reword(text) for name, text in spec.instructions.items()},
        template=spec.template and fitted(spec, "template"),
        examples={
            name: [each.model_copy(update={"explanation": reword(each.explanation)}) for each in shown]
            for name, shown in spec.examples.items()
        },
    )


def _reword_prompts(changed: list[Versioned[Spec]], reword: Reword) -> None:
    metrics = [each for each in changed if isinstance(each.spec, Metric)]
    tracked = set(db.column("SELECT metric_id FROM problem_metrics"))
    # A prompt that two judges share is stored once, under the first, so the texts are looked for too.
    texts = {text.strip() for each in changed for text in _texts(each.spec) if reword(text) != text}
    sql = """
        SELECT digest, system FROM prompts
        WHERE judge_version_id = ANY(%(ids)s)
           OR EXISTS (SELECT FROM unnest(%(texts)s::text[]) AS text WHERE strpos(system, text) > 0)
    """
    ids = [each.version_id for each in changed]
    for prompt in db.rows(sql, ids=ids, texts=list(texts)):
        if (system := reword(prompt.system)) != prompt.system:
            db.run("UPDATE prompts SET system = %(system)s WHERE digest = %(id)s", id=prompt.digest, system=system)
            _note_hash(djb2(prompt.system), djb2(system))
    # A problem's metric is sent masked, and a quote with a placeholder in it cannot be found.
    for metric in (each for each in metrics if each.id in tracked):
        db.run(
            """
            DELETE FROM prompts WHERE mask_patterns IS NOT NULL AND strpos(system, %(heading)s) > 0 AND NOT EXISTS (
                SELECT FROM versions WHERE definition_id = %(id)s AND spec ->> 'judge_instructions' <> ''
                  AND strpos(system, spec ->> 'judge_instructions') > 0)
            """,
            heading=f"Metric: {metric.name}\n",
            id=metric.id,
        )


def _note_hash(earlier: str, present: str) -> None:
    sql = """
        INSERT INTO reworded_prompts
        SELECT %(earlier)s::text, %(present)s::text
        UNION SELECT earlier_hash, %(present)s::text FROM reworded_prompts WHERE present_hash = %(earlier)s
        ON CONFLICT DO NOTHING
    """
    db.run(sql, earlier=earlier, present=present)
