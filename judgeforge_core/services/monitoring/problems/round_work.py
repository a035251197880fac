"""Carry out a round of discovery: ask for problems, draw a sample, and sort it."""

import time
from collections.abc import Callable, Sequence

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance, Round
from judgeforge_core.domain.errors import UnavailableError, UserError
from judgeforge_core.domain.problems import MOST_PROBLEMS, Description
from judgeforge_core.domain.text import name_key
from judgeforge_core.judging import discovery as prompts
from judgeforge_core.judging.discovery import Named
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.monitoring.problems import board, discovery, evidence
from judgeforge_core.services.monitoring.problems.round_calls import LOOK_SECONDS, Caller, RoundEndedError, is_trouble
from judgeforge_core.services.monitoring.problems.sorting import Sorter
from judgeforge_core.services.scoring.direct_calls import Question
from judgeforge_core.store import items, problems, rounds, samples
from judgeforge_core.store.postgres import db

MOST_UNUSABLE = 2  # replies
MOST_REFUSED = 4  # prompts, each half as long as the one before


def carry_out(
    round_id: int,
    turn: int,
    is_ending: Callable[[], bool] = lambda: False,
    report: Callable[[Round], None] = lambda _: None,
) -> None:
    """Work until the round ends. Whatever ends it is stored with the round, and what was sorted is kept."""
    asked = rounds.by_id(round_id)
    if not asked or asked.turn != turn or asked.ending:
        return
    with rounds.carrier_lock(asked.dataset_id) as try_lock:
        try:
            caller = Caller(asked, discovery.model(Allowance(judge=asked.judge)), is_ending)
            while not try_lock():  # a round that was just stopped may have calls under way
                caller.now()
                time.sleep(LOOK_SECONDS)
            if not rounds.take(asked):
                return
            dataset = datasets.by_id(asked.dataset_id)
            if not asked.sample_id:
                _propose(dataset, caller)
                _draw(dataset, caller)
            Sorter(caller, report).sort()
            rounds.end(asked, "finished")
        except RoundEndedError as ended:
            rounds.end(asked, ended.ending, ended.detail)
        except UnavailableError:
            raise
        except UserError as error:
            rounds.end(asked, "error", str(error))
        finally:
            rounds.end(asked, "interrupted")


def _propose(dataset: Dataset, caller: Caller) -> None:
    """Ask for new problems. After a reply that is of no use, or a prompt that is too long, ask with fewer cases."""
    rule = masking.of(dataset.id)  # before the cases, so that a switch in between stops the call
    cases = discovery.cases(dataset, caller.now().week)
    seen = items.by_id(case.item_pk for case in cases)
    proposed, unusable, refused = None, 0, 0
    while proposed is None and unusable < MOST_UNUSABLE and refused < MOST_REFUSED:
        known = [discovery.named(each) for each in problems.every(dataset.id)]
        prompt = prompts.proposing_prompt(caller.judge.spec, cases, known, rule)
        quoted = tuple(case.item_pk for case in cases)
        (answer,) = caller.ask([Question(prompt=prompt, dataset_id=dataset.id, quoted_pks=quoted)])
        caller.recover([answer])
        if is_trouble(answer):
            continue
        if isinstance(answer, Reply):
            # With no known problem to match them to, naming none is no answer to the cases.
            found = prompts.read_proposed(answer, len(cases))
            proposed = found if found or known else None
            unusable += 1
        else:
            refused += 1
        if proposed is None:
            cases = cases[: (len(cases) + 1) // 2]
    with db.transaction():
        problems.lock(dataset.id)
        now = caller.now()
        kept = items.hold(list(seen))
        added = _add(dataset, now, proposed or [])
        for problem_id, places in added.items():
            for item_pk in kept & {cases[place].item_pk for place in places}:
                problems.sort(seen[item_pk], [problem_id], {problem_id: ""}, now.judge)
        rounds.note_proposal(now.id, len(cases), list(added), usable=proposed is not None)
    if proposed is None and not _standing(dataset):
        raise RoundEndedError("no proposal", answer.message if isinstance(answer, CallError) else "")


def _add(dataset: Dataset, of: Round, proposed: Sequence[Named]) -> dict[int, tuple[int, ...]]:
    """Make the problems that have no known name or definition. Gives each one's examples, by its id."""
    every = problems.every(dataset.id)
    names = [each.name for each in every] + [each.tag or "" for each in every] + rounds.former_names(dataset.id)
    taken = {_letters(text) for text in [*names, *(each.definition for each in every)]}
    added = {}
    for each in proposed[: max(MOST_PROBLEMS - len(every), 0)]:
        keys = {_letters(each.name), _letters(each.definition)}
        if not keys & taken:
            described = Description(name=each.name, definition=each.definition)
            added[board.create(dataset, described, of.judge, origin="model").id] = each.examples
            taken |= keys
    return added


def _letters(text: str) -> str:
    """Fold a text, so that case, spaces and punctuation make no difference."""
    return "".join(filter(str.isalnum, name_key(text)))


def _standing(dataset: Dataset) -> list[int]:
    return [each.id for each in board.listing(dataset) if each.status != "dismissed"]


def _draw(dataset: Dataset, caller: Caller) -> None:
    now, judge, standing = caller.now(), caller.judge.spec, _standing(dataset)
    found = evidence.population(dataset, now.week, discovery.sample_size(now.max_calls - now.calls))
    if not (standing and found):
        return
    period, chosen = found
    asked = list(discovery.described(problems.every(dataset.id), standing).values())
    some = items.by_revision_id(chosen.some(discovery.PRICED_ITEMS)).values()
    rule = masking.of(dataset.id)
    price = discovery.mean_price(judge, [discovery.sorting_prompt(judge, asked, each.item, rule) for each in some])
    size = discovery.sample_size(caller.affordable(price))
    if size < 1:
        raise RoundEndedError("limit")
    with db.transaction():
        sample_id = evidence.draw(dataset, period, chosen, size)
        samples.cover(sample_id, standing)
        problems.file_suggestions(now.added, sample_id)
        rounds.note_sample(now.id, sample_id)
