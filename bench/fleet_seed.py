"""Many bots for the fleet benchmark: a year of simulated traffic each, judged on five metrics."""

import random
from datetime import UTC, datetime, timedelta

from bench import seed

DAYS = 365
ITEMS_A_DAY = 4


def prepare(stub_url: str, bots: int) -> None:
    from judgeforge_core.domain.items import Item
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.data import ingest
    from judgeforge_core.services.setup import lab_file, startup
    from judgeforge_core.store.postgres import db

    startup.prepare()
    definitions = seed.LAB.format(url=stub_url).partition("monitors:")[0]
    lab_file.apply_file(definitions.encode())
    names, count = [f"bot-{number}" for number in range(bots)], DAYS * ITEMS_A_DAY
    chance, start = random.Random(1), datetime.now(UTC) - timedelta(days=DAYS)
    for place, name in enumerate(names):
        times = (start + timedelta(days=number / ITEMS_A_DAY) for number in range(count))
        items = (Item.model_validate(seed.item(number, chance, when)) for number, when in enumerate(times))
        ingest.ingest([ingest.Incoming(item, name) for item in items])
        db.refresh_statistics(count)
        seed.judge(datasets.get(name), place * count, count)
    monitors = ", ".join(f"{{dataset: {name}, rubric: five, judge: stub}}" for name in names)
    lab_file.apply_file(f"{definitions}monitors: [{monitors}]".encode())
    seed.vacuum()
