"""The names under which people have labelled and written, and the accounts that they belong to."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.text import name_key
from judgeforge_core.store.postgres import db


class Spelling(NamedTuple):
    id: int
    name: str
    name_key: str
    tied: bool
    account: str | None
    person: str


class AccountName(NamedTuple):
    id: int
    name: str
    person: str  # as its labels show it
    removed: bool


class Use(NamedTuple):
    name: str
    labels: int
    notes: int


def person(name: str) -> str:
    """Give the SQL for the person behind the name in this column or parameter."""
    return f"coalesce((SELECT aliases()) ->> {name}::text, {name}::text)"


def labeller(table: str) -> str:
    """Give the SQL for who gave this row of `human_reviews`. A model is never a person."""
    return f"CASE WHEN {table}.by_model THEN {table}.rater ELSE {person(f'{table}.rater')} END"


def add(names: Iterable[str]) -> None:
    """Note the spellings that are new, in this order."""
    if given := [name for name in dict.fromkeys(names) if name]:
        # A conflict would use up a number, so it is left to the race alone.
        sql = """
            INSERT INTO reviewer_names (name, name_key)
            SELECT * FROM unnest(%(names)s::text[], %(keys)s::text[]) AS given (name, name_key)
            WHERE NOT EXISTS (SELECT FROM reviewer_names WHERE name = given.name) ON CONFLICT DO NOTHING
        """
        db.run(sql, names=given, keys=list(map(name_key, given)))


def spellings() -> list[Spelling]:
    return db.named_rows(Spelling, "SELECT id, name, name_key, tied, account, person FROM people ORDER BY id")


def correct_keys() -> None:
    for each in spellings():
        if (key := name_key(each.name)) != each.name_key:
            db.run("UPDATE reviewer_names SET name_key = %(key)s WHERE id = %(id)s", key=key, id=each.id)


def accounts() -> list[AccountName]:
    """List every account, the removed ones too."""
    sql = "SELECT id, name, person, removed_at IS NOT NULL AS removed FROM account_names ORDER BY name_key"
    return db.named_rows(AccountName, sql)


def name_of_account(account_id: int) -> str:
    return str(db.value("SELECT person FROM account_names WHERE id = %(id)s", id=account_id))


def set_tie(key: str, account_id: int | None) -> None:
    db.run("UPDATE reviewer_names SET account_id = %(account)s WHERE name_key = %(key)s", account=account_id, key=key)


def uses() -> dict[str, Use]:
    sql = """
        SELECT name, coalesce(labels, 0) AS labels, coalesce(notes, 0) AS notes FROM reviewer_names
        LEFT JOIN (SELECT rater, count(value) FROM human_reviews WHERE NOT by_model GROUP BY 1)
            AS labelled (name, labels) USING (name)
        LEFT JOIN (SELECT author, count(*) FROM notes GROUP BY 1) AS written (name, notes) USING (name)
    """
    return {each.name: each for each in db.named_rows(Use, sql)}


def has_label_among(names: Sequence[str], item_names: Sequence[str], times: Sequence[datetime]) -> bool:
    """Tell whether one of these names labelled one of these items at just the time beside it, in any dataset."""
    sql = """
        SELECT EXISTS (
            SELECT FROM human_reviews h JOIN items i ON i.id = h.item_id
            JOIN unnest(%(items)s::text[], %(times)s::timestamptz[]) AS given (item, at)
              ON (given.item, given.at) = (i.external_id, h.rated_at)
            WHERE h.rater = ANY(%(names)s) AND NOT h.by_model)
    """
    return bool(db.value(sql, names=list(names), items=list(item_names), times=list(times)))
