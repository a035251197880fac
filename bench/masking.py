"""What masking adds to ingest and to judging, in CPU time for each item: python -m bench.masking

The items are simulated. It takes the product's path up to the database and up to the provider, which do no more work
for a masked item.
"""

import time
from datetime import UTC, datetime
from functools import partial

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.data import ingest, revising
from judgeforge_core.services.runs.requests import RequestBuilder

COUNT = 1000
ON = Masking(key=b"k" * 32)
DATASET = Dataset(1, "live", "live", True, "", datetime.now(UTC))
JUDGE = Judge.parse(name="model", provider="openai", model="any")
METRICS = (Metric.parse(name="correct", type="boolean", requires_context=True),)
POLICY = "Parcels leave our warehouse within two working days, and can be returned for 30 days without a reason. "
KINDS = {
    "Prose": lambda n: "my last order",
    "With an order number, a date and a price": lambda n: f"order {7310000000 + n} of 2026-03-02 for $1,234.56",
    "With an email, a phone number and an IBAN": lambda n: (
        f"my order (ann{n}@example.com, +44 20 7946 {n:04}, DE89 3704 0044 0532 0130 00)"
    ),
}


def rows(about):
    return [
        {
            "id": f"i{n}",
            "input": f"Hello, where is {about(n)}? It should have come by now.",
            "output": f"I looked up {about(n)}. {POLICY * 3}",
            "context": POLICY * 6,
            "metadata": {"topic": "delivery", "user_id": f"u{n}"},
        }
        for n in range(COUNT)
    ]


def seconds(work):
    """The least of three, since the first loads the libraries."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def ingesting(given, rule):
    revising.encode(DATASET, rule, [ingest.read_item(row)[0] for row in given])


def judging(items, rule):
    builder = RequestBuilder(JUDGE, METRICS, rule)
    for item in items:
        builder.request(item)


def main():
    print("| Item of 1.1 kB | Ingest, off | Ingest, `store` | Request, off | Request, `judge` |\n|---|---|---|---|---|")
    for name, about in KINDS.items():
        given = rows(about)
        items = [ingest.read_item(row)[0] for row in given]
        works = [
            partial(work, some, rule) for work, some in ((ingesting, given), (judging, items)) for rule in (OFF, ON)
        ]
        print(f"| {name} | {' | '.join(f'{seconds(work) / COUNT * 1000:.2f} ms' for work in works)} |")
    for piece in ("a", "1", "1 ", "4111 ", "020 ", "ann@example.com "):
        text = piece * (10**6 // len(piece))
        started = time.process_time()
        Masker(ON).value(text)
        print(f"A megabyte of {piece!r}: {time.process_time() - started:.2f} s")


if __name__ == "__main__":
    main()
