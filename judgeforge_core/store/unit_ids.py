"""The ids that join items into users, conversations and groups, and their replacement in stored items."""

from collections.abc import Mapping
from typing import Literal

from judgeforge_core.store.postgres import db

Field = Literal["user_id", "session_id", "group"]
FIELDS: tuple[Field, ...] = ("user_id", "session_id", "group")
_PAIRS = "unnest(%(old)s::text[], %(new)s::text[]) AS m (old, new)"
_OF_DATASET = "r.item_id IN (SELECT id FROM items WHERE dataset_id = %(dataset)s)"  # its earlier revisions too
# `jsonb_set` would sort the keys, and a resend would then differ from what is stored.
_IN_METADATA = f"""
    UPDATE revisions r SET
        metadata = (SELECT json_object_agg(key, CASE key WHEN %(field)s THEN to_json(m.new) ELSE value END ORDER BY n)
                    FROM json_each(r.metadata) WITH ORDINALITY AS pair (key, value, n)),
        tags = array_replace(r.tags, %(field)s || '=' || m.old, %(field)s || '=' || m.new),
        session = CASE %(field)s WHEN 'session_id' THEN md5(btrim(m.new))::uuid ELSE r.session END
    FROM {_PAIRS} WHERE {_OF_DATASET} AND r.metadata ->> %(field)s = m.old
"""
_IN_GROUPS = f"UPDATE revisions r SET group_key = m.new FROM {_PAIRS} WHERE {_OF_DATASET} AND r.group_key = m.old"
# An incomplete key is counted again, which moves its rollups to the new tags.
_IN_SEGMENTS = f"""
    UPDATE segments SET complete = false, tags = ARRAY(
        SELECT DISTINCT coalesce(key || '=' || m.new, tag)
        FROM unnest(tags) AS tag LEFT JOIN {_PAIRS} ON tag = key || '=' || m.old)
    WHERE (dataset_id, key) = (%(dataset)s, %(field)s)
"""
_IN_OPEN_CONVERSATIONS = f"""
    WITH moved AS (
        DELETE FROM open_conversations o USING {_PAIRS}
        WHERE o.session = md5(btrim(m.old))::uuid
          AND o.monitor_id IN (SELECT id FROM monitors WHERE dataset_id = %(dataset)s)
        RETURNING o.monitor_id, md5(btrim(m.new))::uuid AS session, o.spoke_at, o.noted_at)
    INSERT INTO open_conversations (monitor_id, session, spoke_at, noted_at) SELECT * FROM moved ON CONFLICT DO NOTHING
"""


def in_use(dataset_id: int, field: Field) -> list[str]:
    """List the field's values. An object or a list is no id."""
    if field == "group":
        sql = f"SELECT DISTINCT group_key FROM revisions r WHERE {_OF_DATASET} AND group_key IS NOT NULL"
    else:
        sql = f"""
            SELECT DISTINCT metadata ->> %(field)s FROM revisions r
            WHERE {_OF_DATASET} AND json_typeof(metadata -> %(field)s) IN ('string', 'number')
        """
    return db.column(sql, dataset=dataset_id, field=field)


def replace(dataset_id: int, field: Field, new: Mapping[str, str]) -> None:
    """Put each new value in the place of its old one, within a transaction."""
    statements = {
        "user_id": (_IN_METADATA, _IN_SEGMENTS),
        "session_id": (_IN_METADATA, _IN_SEGMENTS, _IN_OPEN_CONVERSATIONS),
        "group": (_IN_GROUPS,),
    }
    for sql in statements[field]:
        db.run(sql, dataset=dataset_id, field=field, old=list(new), new=list(new.values()))
