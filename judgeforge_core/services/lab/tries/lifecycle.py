"""Start, follow, cancel and continue a try. `work.py` carries it out."""

from dataclasses import dataclass

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError
from judgeforge_core.domain.tries import State, Try, TryRequest
from judgeforge_core.services import access, links
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.lab.tries import bots, planning, sentences
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.store import tries
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs


@dataclass(frozen=True)
class Standing:
    of: Try
    state: State
    runs: list[Status]  # the new version's, then the baseline's

    @property
    def sentence(self) -> str:
        return sentences.standing(self.of, self.state, [reason for run in self.runs for reason in run.waiting_for])

    @property
    def comparison(self) -> dict[str, int] | None:
        """The parameters of the Releases page, once there is something to compare."""
        if self.state == "finished" and self.of.baseline_run_id and self.of.run_id:
            return {"a_run": self.of.baseline_run_id, "b_run": self.of.run_id}
        return None

    @property
    def link(self) -> str | None:
        return links.url("releases", **self.comparison) if self.comparison else None


@access.needs("edit")
def start(source: Dataset, request: TryRequest, key: str = "", *, in_worker: bool) -> Try:
    """Record a try, or give the same one if it is under way. Without `in_worker` the caller carries it out."""
    prepared = planning.prepare(source, request)
    if key.strip() and not request.bot:
        raise InputError("A key belongs to a bot's address. A model has the key of its judge.")
    with db.transaction():
        db.lock("tries")
        for earlier in tries.recent(source.id, 20):
            is_same = earlier.source == source.name and earlier.request.changed(name=None) == request.changed(name=None)
            # The same request is a new try once the first has ended, since the bot behind an address changes.
            if is_same and standing(earlier).state in ("answering", "judging"):
                return earlier
            if earlier.name == request.name and earlier.stage in ("stopped", "cancelled"):
                raise ConflictError(
                    f"Try {earlier.id} began '{earlier.name}'. Continue that try, or give another name."
                )
        _refuse_a_second_at_the_bot(request)
        name = request.name or planning.suggested_name(source)
        if datasets.find(name):
            raise ConflictError(f"A dataset named '{name}' exists already. Give the new version another name.")
        if request.bot:
            bots.save(request.bot, key)
        version = datasets.ensure(name, "file", sentences.description(source.name, request))
        masking.inherit(version, source)
        baseline_id = prepared.baseline.id if prepared.baseline else None
        try_id = tries.add(version.id, source.id, baseline_id, request, prepared.plan.pins())
        tries.add_questions(try_id, prepared.revision_ids)
        if in_worker:
            _hand_over(try_id)
        access.log("edit", "Started a try", f"try {try_id} of {source.name}")
        return get(try_id)


def get(try_id: int) -> Try:
    found = tries.by_id(try_id) if 0 < try_id < 2**31 else None
    if not found:
        raise NotFoundError(f"There is no try {try_id}.")
    return found


def recent(dataset: Dataset | None, limit: int = 20, offset: int = 0) -> list[Try]:
    """List the tries of a dataset's questions, and the one that made it; the newest first."""
    return tries.recent(dataset.id if dataset else None, limit, offset)


def standing(of: Try) -> Standing:
    if of.stage != "answered":
        return Standing(of, of.stage, [])
    judging = [runs.status(runs.get(each), with_spend=False) for each in (of.run_id, of.baseline_run_id) if each]
    if any(run.active for run in judging):
        return Standing(of, "judging", judging)
    return Standing(of, "cancelled" if any(run.state == "cancelled" for run in judging) else "finished", judging)


@access.needs("edit")
def cancel(of: Try) -> None:
    """End the answering or the judging. Calls under way are still stored."""
    is_under_way = standing(get(of.id)).state in ("answering", "judging")
    tries.end(of.id, "cancelled")
    for status in standing(get(of.id)).runs:
        if status.active:
            runs.cancel(status.run)
    if is_under_way:
        access.log("edit", "Cancelled a try", f"try {of.id}")


def cost_to_continue(of: Try) -> CostEstimate:
    """Price the answers that are missing. The judging was priced at the start."""
    return planning.answering_cost(of.request, tries.waiting(of.id))


@access.needs("edit")
def resume(of: Try, key: str = "", *, in_worker: bool) -> Try:
    """Go on where it ended, with the bot's settings as they were last saved. `key` replaces the bot's."""
    if key.strip() and not of.request.bot:
        raise InputError("A key belongs to a bot's address. A model has the key of its judge.")
    with db.transaction():
        db.lock("tries")
        now = standing(get(of.id))
        if now.state == "finished":
            raise InputError(f"Try {of.id} is finished. Start a new one.")
        for status in now.runs:
            runs.resume(status.run)
        if now.of.stage in ("stopped", "cancelled"):
            request = now.of.request
            _refuse_a_second_at_the_bot(request)
            if request.bot:
                known = bots.find(request.bot.address)
                bot = known.bot if known else request.bot
                bots.save(bot, key)
                request = request.changed(bot=bot)
            tries.reopen(of.id, request)
            if in_worker:
                _hand_over(of.id)
        if now.state not in ("answering", "judging"):
            access.log("edit", "Continued a try", f"try {of.id}")
        return get(of.id)


def wake_abandoned() -> None:
    """Queue the tries whose process was killed, or that a backup brought."""
    for try_id in tries.abandoned():
        _hand_over(try_id)


def _hand_over(try_id: int) -> None:
    jobs.defer("try", f"try:{try_id}", try_id=try_id)


def _refuse_a_second_at_the_bot(request: TryRequest) -> None:
    """Two at once would double the bot's limits."""
    for other in tries.answering():
        if request.bot and other.request.bot and other.request.bot.address == request.bot.address:
            raise ConflictError(f"This bot is answering for '{other.name}'. Wait for that, or cancel it.")
