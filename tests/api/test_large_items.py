"""Batches of items are bounded by bytes, and lose none."""

import pytest

from judgeforge_core.domain import batches
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import exports
from judgeforge_core.services.runs import costs, request_sizes
from judgeforge_core.store import items
from judgeforge_core.store.selection import choose
from tests import build

NAMES = [f"i{n}" for n in range(7)]


@pytest.fixture(autouse=True)
def large(database, monkeypatch):
    """Three items fill a batch. They compress to almost nothing."""
    monkeypatch.setattr(batches, "MOST_BYTES", 25_000)
    build.items([{"id": name, "input": name, "output": "a " * 5000, "reference": "a"} for name in NAMES])


@pytest.mark.parametrize(("limit", "sizes"), [(1000, [3, 3, 1]), (2, [2, 2, 2, 1])])
def test_following_next_gives_every_item_once(client, limit, sizes):
    pages, after = [], 0
    while after is not None:
        page = client.get("/api/items", params={"dataset": "golden", "limit": limit, "after": after}).json()
        pages.append([item["id"] for item in page["data"]])
        after = page["next"]
    assert list(map(len, pages)) == sizes and [name for page in pages for name in page] == NAMES


def test_an_estimate_of_much_text_is_scaled_up_from_a_part(provider, monkeypatch):
    build.metric()
    build.judge(provider, input_price=1, output_price=1)
    golden, plan = datasets.get("golden"), Catalog().plan(["model"], metrics=["correct"])
    whole = costs.expected_cost(golden, plan)
    monkeypatch.setattr(request_sizes, "MOST_READ_BYTES", 25_000)
    # Another stand-in for missing answers, so that the kept sizes are not taken.
    part = costs.expected_cost_of_chosen(choose(golden.id, ALL), plan, missing_output="None is missing")
    assert (part.items, part.calls) == (7, 7) and part.cost == pytest.approx(whole.cost)


def test_an_export_an_estimate_and_a_code_judge_load_one_batch_at_a_time(provider, monkeypatch):
    loaded, by_revision_id = [], items.by_revision_id
    monkeypatch.setattr(items, "by_revision_id", lambda ids: loaded.append(len(ids)) or by_revision_id(ids))
    build.metric(requires_reference=True)
    build.judge(provider)
    golden = datasets.get("golden")
    assert [record["id"] for record in exports.records(golden, "items")] == NAMES
    assert costs.expected_cost(golden, Catalog().plan(["model"], metrics=["correct"])).calls == 7
    build.run(raters=["code-exact-match"])
    assert len(build.scores()) == 7 and max(loaded) == 3
