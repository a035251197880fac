"""What past calls would cost at today's prices. A choice between judges goes by that, and not by what was paid."""

from itertools import chain, islice

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.services.analysis.ratings_table import Column
from judgeforge_core.services.catalog import lookup
from judgeforge_core.store import calls
from judgeforge_core.store.calls import PaidCall

PRICED_SCORES = 500


def of_call(call: PaidCall, judge: Judge | None) -> float | None:
    """A call whose tokens are not known costs what it did."""
    if judge is None or call.input_tokens is None or call.output_tokens is None:
        return call.cost
    return cost_of(judge, call.model, call.input_tokens, call.output_tokens, call.cached_tokens or 0)


def of_usual_call(column: Column) -> float | None:
    """Price the mean call behind a judge's scores. A code judge is free; a recorded one costs its `call_price`."""
    asked = column.version.spec if column.version else None
    if not isinstance(asked, Judge):
        return None
    present = lookup.stored(Judge, asked.name).spec
    if asked.provider == "recorded":
        return present.call_price
    if not asked.makes_calls:
        return 0.0
    is_same_model = present.has_model_of(asked)
    usual = calls.mean_behind(list(islice(chain.from_iterable(column.score_ids.values()), PRICED_SCORES)))
    return of_call(usual, present if is_same_model else asked)
