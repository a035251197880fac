"""Shipping a fix for a problem, and what became of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError, TooLargeError
from judgeforge_core.domain.fixes import LONGEST_NOTE, Fix, FixResult
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Problem, Status
from judgeforge_core.domain.text import clean
from judgeforge_core.services import access, links
from judgeforge_core.services.catalog import authors, datasets, masking
from judgeforge_core.services.monitoring.problems import board, fix_results, tracked_metric, tracking
from judgeforge_core.services.monitoring.problems.sentences import fixes as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.store import alerts, fixes, problems

FOLLOWED: tuple[Status, ...] = ("fix shipped", "fixed")
# A page shows the worker's last result for a fix with more answers than this, while that is fresh.
MANY_ANSWERS, FRESH = 20_000, timedelta(minutes=15)
CLOCKS_DIFFER = timedelta(minutes=5)
FIRST_YEAR = 2000


def results(dataset: Dataset, until: date | None = None) -> list[FixResult]:
    """Give each problem's latest fix, as it stood at the end of the day `until`, or now."""
    end = Period.ending(until, 1).bounds(zone())[1] if until and until < today() else None
    every = {each.id: each for each in board.listing(dataset)}
    latest = {fix.problem_id: fix for fix in fixes.every(dataset.id) if not end or fix.shipped_at < end}
    return [_measured(dataset, every[fix.problem_id], fix, end).result for fix in latest.values()]


def result(dataset: Dataset, problem: Problem) -> FixResult | None:
    """Give what became of the problem's latest fix."""
    fix = _latest(problem)
    return _measured(dataset, problem, fix).result if fix else None


@access.needs("edit")
def ship(problem: Problem, author: str, note: str = "", when: datetime | date | None = None) -> None:
    """Mark a fix as shipped: now, at a moment, or at the start of a day."""
    at, note = _moment(when), _note(problem, note)
    with board.held(problem) as now:
        if now.status == "dismissed":
            raise InputError(f"'{now.name}' is dismissed. Open it again first.")
        if last := _latest(now):
            is_repeated = at == last.shipped_at or (when is None and at - last.shipped_at < timedelta(minutes=1))
            if is_repeated and note == last.note and now.status in FOLLOWED:
                return
            _refuse_before(last, at)
        fixes.add(now.id, at, note)
        problems.set_status(now.id, "fix shipped")
        problems.add_entry(now.id, "fix shipped", authors.signed(author), note)
        access.log("edit", "Marked a fix as shipped", board.as_logged(now))


@access.needs("edit")
def correct(problem: Problem, author: str, note: str | None = None, when: datetime | date | None = None) -> None:
    """Change the latest fix's note or time. With another time, it is measured anew."""
    with board.held(problem) as now:
        *earlier, fix = _required(now)
        if note is not None:
            fixes.set_note(fix.id, _note(problem, note))
        if when is not None and (at := _moment(when)) != fix.shipped_at:
            if earlier:
                _refuse_before(earlier[-1], at)
            fixes.move(fix.id, at)
            problems.add_entry(now.id, "fix moved", authors.signed(author), sentences.moved_to(at))
            if now.status in ("fixed", "back again"):
                problems.set_status(now.id, "fix shipped")
        if (note is not None and _note(problem, note) != fix.note) or (when is not None and at != fix.shipped_at):
            access.log("edit", "Corrected a fix", board.as_logged(now))


@access.needs("edit")
def take_back(problem: Problem, author: str) -> None:
    """Remove the latest fix. The problem stands as it did before."""
    with board.held(problem) as now:
        *earlier, fix = _required(now)
        fixes.remove(fix.id)
        problems.add_entry(now.id, "fix taken back", authors.signed(author), fix.note)
        access.log("edit", "Took a fix back", board.as_logged(now))
        if now.status != "dismissed":
            problems.set_status(now.id, _status(earlier[-1].result) if earlier else "open")


@contextmanager
def as_seen(problem: Problem, seen: FixResult | None) -> Iterator[None]:
    """Hold the problem for a change, unless its latest fix is no longer the one that the person saw."""
    with board.held(problem) as now:
        fix = _latest(now)
        if (fix and (fix.shipped_at, fix.note)) != (seen and (seen.shipped_at, seen.note)):
            raise ConflictError(sentences.someone_was_first(fix))
        yield


@access.housekeeping()
def settle(dataset: Dataset, *, afresh: bool = False) -> None:
    """Bring the tracked problems' labels and statuses up to date, with the alerts that their fixes call for."""
    for problem in board.listing(dataset):
        if problem.metric_id or problem.status == "fix shipped":
            with suppress(ConflictError):  # merged or deleted meanwhile
                _settle(dataset, problem, afresh)


def harm_event(dataset: Dataset, metric_id: int | None, shipped_on: date) -> str:
    """Name the alert of a fix that did harm. It holds no id of the fix, which may be taken back."""
    return f"harm:{dataset.id}:{metric_id}:{shipped_on}"


def _event(fix_id: int | str, news: str) -> str:
    return f"fix:{fix_id}:{news}"


def withdraw_outdated_alerts(since: datetime) -> None:
    """Look again before saying that a problem is not watched: people often mend that within the minute."""
    for event, dataset_id in alerts.unsent(_event("%", "unwatched"), since):
        dataset = datasets.by_id(dataset_id)
        fixed = (each for each in board.listing(dataset) if each.status == "fixed")
        if not any(_is_unwatched(dataset, each, event) for each in fixed):
            alerts.withdraw(event)


def _is_unwatched(dataset: Dataset, problem: Problem, event: str) -> bool:
    fix = _latest(problem)
    if not fix or _event(fix.id, "unwatched") != event or tracking.is_catching_up(dataset, problem):
        return False
    return fix_results.measure(dataset, problem, fix, _far_end()).result.is_blind


def _settle(dataset: Dataset, problem: Problem, afresh: bool) -> None:
    fix = _latest(problem)
    if fix and (not _is_followed(problem, fix) or (_is_fresh(fix) and not afresh)):
        fix = None
    # Measured outside the lock, which people's clicks wait for.
    found = fix_results.measure(dataset, problem, fix, _far_end()) if fix else None
    with board.held(problem) as now:
        tracked_metric.follow_labels(now)
        if not (fix and found) or _latest(now) != fix or not _is_followed(now, fix):
            return
        fixes.keep(fix.id, found.result, found.fixed_at)
        if (status := _status(found.result)) != now.status:
            board.set_status(now, status, "", sentences.outcome(found.result))
        if not dataset.simulated:
            _announce(dataset, now, fix, found.result, has_new_status=status != now.status)


def _announce(dataset: Dataset, problem: Problem, fix: Fix, found: FixResult, *, has_new_status: bool) -> None:
    link = links.url("problems", dataset=dataset.name, problem=problem.id)
    if found.verdict == "worse":
        metric = tracked_metric.metric_of(problem)
        event = harm_event(dataset, metric.id if metric else None, fix.shipped_at.astimezone(zone()).date())
        alerts.add(event, dataset.id, *sentences.alert(dataset, problem, found), link)
    elif has_new_status and found.verdict in ("fixed", "back again"):
        alerts.add(_event(fix.id, found.verdict), dataset.id, *sentences.alert(dataset, problem, found), link)
    unwatched = _event(fix.id, "unwatched")
    if not found.is_blind:
        alerts.withdraw(unwatched)
        alerts.end_event(unwatched)
    elif tracking.is_catching_up(dataset, problem):
        alerts.withdraw(unwatched)
    else:
        alerts.add(unwatched, dataset.id, *sentences.blind_alert(dataset, problem, found), link)


def _is_followed(problem: Problem, fix: Fix) -> bool:
    """A person who opens a fixed problem again overrules its fix. One that was only dismissed for a while goes on."""
    return problem.status in FOLLOWED or (problem.status == "open" and not fix.fixed_at)


def _measured(dataset: Dataset, problem: Problem, fix: Fix, end: datetime | None = None) -> fix_results.Measured:
    if not end and fix.result and problem.metric_id and _is_fresh(fix):
        return fix_results.Measured(fix.result, fix.fixed_at)
    if _has_many(fix):
        return _measured_lately(dataset, problem, fix, end, int(datetime.now(UTC).timestamp() // FRESH.total_seconds()))
    return fix_results.measure(dataset, problem, fix, end or _far_end())


@lru_cache(maxsize=64)
def _measured_lately(
    dataset: Dataset, problem: Problem, fix: Fix, end: datetime | None, _slot: int
) -> fix_results.Measured:
    """Keep what the worker does not store, a past week's result or an untracked one's, for one slot of time."""
    return fix_results.measure(dataset, problem, fix, end or _far_end())


def _has_many(fix: Fix) -> bool:
    sides = (fix.result.before, fix.result.after) if fix.result else ()
    return sum(side.n for side in sides if side) > MANY_ANSWERS


def _is_fresh(fix: Fix) -> bool:
    return _has_many(fix) and fix.measured_at is not None and datetime.now(UTC) - fix.measured_at < FRESH


def _far_end() -> datetime:
    """A sender's clock may be ahead."""
    return datetime.now(UTC) + timedelta(days=1)


def _status(found: FixResult | None) -> Status:
    if found and found.verdict == "fixed":
        return "fixed"
    return "back again" if found and found.verdict == "back again" else "fix shipped"


def _of(problem: Problem) -> list[Fix]:
    return [fix for fix in fixes.every(problem.dataset_id) if fix.problem_id == problem.id]


def _latest(problem: Problem) -> Fix | None:
    return next(reversed(_of(problem)), None)


def _required(problem: Problem) -> list[Fix]:
    if not (found := _of(problem)):
        raise ConflictError(f"'{problem.name}' has no fix that was shipped.")
    return found


def _refuse_before(earlier: Fix, at: datetime) -> None:
    if at <= earlier.shipped_at:
        raise InputError(
            f"The last fix was shipped at {sentences.moved_to(earlier.shipped_at)}. Give a later time, or correct it."
        )


def _moment(when: datetime | date | None) -> datetime:
    now = datetime.now(UTC)
    if when is None:
        return now
    if not FIRST_YEAR <= when.year <= now.year + 1:
        raise InputError(f"A fix is shipped between the year {FIRST_YEAR} and now.")
    at = when if isinstance(when, datetime) else datetime.combine(when, time())
    at = (at if at.tzinfo else at.replace(tzinfo=zone())).astimezone(UTC)
    if at > now + CLOCKS_DIFFER:
        raise InputError("That time is in the future. Mark the fix once it is shipped.")
    return at


def _note(problem: Problem, note: str) -> str:
    note = masking.storable(problem.dataset_id, " ".join(clean(note).split()))
    if len(note) > LONGEST_NOTE:
        raise TooLargeError(f"A fix's note has at most {LONGEST_NOTE} characters.")
    return note
