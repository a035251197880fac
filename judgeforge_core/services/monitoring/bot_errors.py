"""Count the turns on which the bot itself failed. They have no answer, so metrics of turns skip them."""

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import BotErrors
from judgeforge_core.store import traffic

TAG = "bot_error=true"


def count(dataset: Dataset, period: Period, segment: str = "") -> BotErrors | None:
    """None if there were none, which takes one look-up in the index of tags."""
    tags = [segment] if segment else []
    if not (failed := traffic.in_period(dataset.id, period, [*tags, TAG]).count()):
        return None
    turns = traffic.in_period(dataset.id, period, tags).count()
    return BotErrors(
        failed=failed,
        turns=turns,
        sentence=f"The bot failed on {failed:,} of {wording.count(turns, 'turn')}.",
        explorer={"where": "; ".join([*tags, TAG]), "from": str(period.first), "to": str(period.last)},
    )
