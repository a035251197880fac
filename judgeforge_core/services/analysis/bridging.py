"""Carry a metric's series across a bridged change of judge, by moving the other judges' days onto one's scale."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cached_property

from judgeforge_core.domain.bridges import Bridge, Shift, Step
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.raters import as_rater
from judgeforge_core.domain.specs import Spec
from judgeforge_core.services.analysis.levels import Key, Part, Series
from judgeforge_core.services.analysis.stretches import Switch
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import zone
from judgeforge_core.stats.bridges import offsets, whole_counts
from judgeforge_core.store import bridges, definitions, traffic

# A judge has covered a day once it has scored this share of what any judge did.
COVERED = 0.95


class Bridges:
    """A dataset's bridges. Without any, nothing more is read and each series stays as it is."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._by_scale: dict[tuple[int, int], list[Bridge]] = {}
        for bridge in bridges.of_dataset(dataset.id):
            self._by_scale.setdefault((bridge.metric_id, bridge.schema_version), []).append(bridge)

    def join(self, every: Sequence[Series], segment: str = "", *, onto: Collection[Key] | None = None) -> list[Series]:
        """Put one series in the place of those of bridged judges, which were loaded with this `segment`.

        It is that of the judge named in `onto`, else of the present one, even if that has scored nothing yet.
        """
        return self._join(every, segment, onto or (), must_have_scored=False)

    def join_period(self, every: Sequence[Series], segment: str = "") -> list[Series]:
        """Join as `join` does, but leave a time before the present judge to the one that scored last in it."""
        return self._join(every, segment, (), must_have_scored=True)

    def switches(self, joined: Sequence[Series], unjoined: Sequence[Series]) -> list[Switch]:
        """List the bridged switches within the joined series, the earliest first."""
        found, by_key = [], {one.key: one for one in unjoined}
        for one in joined:
            metric = one.metric
            every = self._by_scale.get((metric.id, metric.schema_version), [])
            own = [bridge for bridge in every if one.linked and bridge.old_id in one.rater_ids]
            moves = _with_plain_moves(own, one, self._in_use.get(metric.id, set())) if own else []
            for day, bridge in _placed(moves, one):
                before, after = (
                    by_key.get((metric.id, each, metric.schema_version)) or self._blank(one, each)
                    for each in (bridge.old_id, bridge.new_id)
                )
                found.append(Switch(day, before, after, bridge.step, within=one.key))
        return sorted(found, key=lambda switch: switch.day)

    def _join(
        self, every: Sequence[Series], segment: str, onto: Collection[Key], *, must_have_scored: bool
    ) -> list[Series]:
        found = {one.key: one for one in every}
        done: set[Key] = set()
        for one in every:
            if one.key in done or not (links := self._links(one)):
                continue
            linked = offsets(links, one.rater.id)
            if len(linked) == 1:
                continue
            keys = {each: (one.metric.id, each, one.metric.schema_version) for each in linked}
            done |= set(keys.values())
            chain = {each: found.pop(key) for each, key in keys.items() if key in found}
            in_use = self._in_use.get(one.metric.id, set())
            latest_first = [each for old, new, _ in reversed(links) for each in (new, old) if each in linked]
            if must_have_scored:
                latest_first = _of_the_last_week(chain) or latest_first
            present = min(latest_first, key=lambda each: (keys[each] not in onto, each not in in_use))
            own = chain.pop(present, None) or self._blank(one, present)
            for each in chain.keys() & in_use - {present} if present in in_use else ():
                # Another monitor still uses it, and what it scores for that one is a series of its own.
                found[keys[each]] = chain[each]
                until = max(_local_day(b) for b in self._by_scale[one.metric.id, one.metric.schema_version])
                chain[each] = chain[each].on([day for day in chain[each].days if day < until])
            found[own.key] = self._joined(own, list(chain.values()), segment)
        return [found[key] for key in sorted(found) if found[key].days]

    def _joined(self, own: Series, others: list[Series], segment: str) -> Series:
        every, by_judge = [own, *others], offsets(self._links(own), own.rater.id)
        days = sorted({day for one in every for day in one.days})
        seams = {day for one in every for day in _ends(one, days)}
        seams |= {_local_day(each) for each in self._by_scale[own.metric.id, own.metric.schema_version]}
        used = {day: self._speakers(every, day, segment, is_seam=day in seams) for day in days}
        parts = [
            Part(one.on([day for day in days if one.rater.id in used[day]]), by_judge[one.rater.id]) for one in every
        ]
        linked = tuple(each for each in by_judge if each != own.rater.id)
        return replace(of_parts(own, parts), misdated=max(one.misdated for one in every), linked=linked)

    def _speakers(self, every: list[Series], day: date, segment: str, *, is_seam: bool) -> set[int]:
        """Choose whose scores count on a day, so that no item counts twice. The first series is preferred."""
        sizes = {one.rater.id: one.days[day].n for one in every if day in one.days}
        scoring = [one for one in every if sizes.get(one.rater.id)]
        if len(scoring) < 2:
            return {one.rater.id for one in scoring} or {next(iter(sizes))}
        items = max(sizes.values())
        if is_seam:  # only here can they have shared the day's items out, and counting those is slow
            metric = every[0].metric
            chosen = traffic.in_period(
                self._dataset.id, Period(day, day), (segment,) if segment else (), metric.spec.scope
            )
            items = max(items, traffic.scored_by_any(chosen, metric.id, list(sizes)))
            if sum(sizes.values()) <= items:
                return set(sizes)
        if covering := next((one for one in scoring if sizes[one.rater.id] >= COVERED * items), None):
            return {covering.rater.id}
        if COVERED * sum(sizes.values()) <= items:
            return set(sizes)
        # A cascade asks a member about the hard items only, so the member's scores are no sample of the day.
        members = {name for one in scoring if isinstance(one.rater.spec, Jury) for name in one.rater.spec.judges}
        return {max(scoring, key=lambda one: (one.rater.name not in members, sizes[one.rater.id])).rater.id}

    def _links(self, series: Series) -> list[tuple[int, int, Step]]:
        own = self._by_scale.get((series.metric.id, series.metric.schema_version), [])
        return [(each.old_id, each.new_id, _for_today(each.step, series.metric.spec)) for each in own]

    def _blank(self, like: Series, rater_id: int) -> Series:
        return Series(like.metric, as_rater(definitions.by_id(Spec, rater_id)), problem=like.problem)

    @cached_property
    def _in_use(self) -> dict[int, set[int]]:
        """The judges and juries that monitors use now, by metric."""
        found: dict[int, set[int]] = {}
        for monitor, plan in monitors.working(self._dataset):
            if monitor.spec.sample:
                for metric in plan.metrics:
                    found.setdefault(metric.id, set()).update(rater.id for rater in plan.deciders)
        return found


def of_parts(own: Series, parts: Sequence[Part]) -> Series:
    """Add up parts on the scale of the judge whose scores are `own`."""
    days = sorted({day for part in parts for day in part.series.days})
    tallies = {day: sum((_tally(part, day) for part in parts if day in part.series.days), Tally()) for day in days}
    return replace(own, days=tallies, parts=tuple(part for part in parts if part.series.days), unjoined=own)


def left_behind(joined: Sequence[Series], unjoined: Sequence[Series]) -> list[Series]:
    """Give the series that others now carry on, each on its own scale and with the days that it covered."""
    shown, found = {one.key for one in joined}, []
    for one in (each for each in unjoined if each.key not in shown):
        same_scale = (each for each in joined if each.metric.version_id == one.metric.version_id)
        whole = next((each for each in same_scale if one.rater.id in each.linked), one)
        days = [day for day, tally in one.days.items() if tally.n >= COVERED * whole.days.get(day, tally).n]
        if isinstance(whole.rater.spec, Jury) and one.rater.name in whole.rater.spec.judges:
            # The jury speaks for a day that they shared, though it may have scored less of it.
            bridged = whole.bridged_days
            days = [day for day in days if day in bridged or one.days[day].n == whole.days[day].n]
        if days:
            found.append(one.on(days))
    return found


def _tally(part: Part, day: date) -> Tally:
    tally, metric = part.series.days[day], part.series.metric.spec
    if not (part.is_bridged and tally.n):
        return tally
    total, squares = part.moved(day, tally.n, tally.total, tally.squares)
    buckets = Counter(whole_counts(part.moved_buckets(tally.buckets)))
    if metric.type == "boolean":
        buckets = Counter(whole_counts({"true": total, "false": tally.n - total}))
    return replace(tally, total=total, squares=squares, buckets=buckets)


def _for_today(step: Step, metric: Metric) -> Step:
    """Follow a change in which categories are good, since that applies to the past too."""
    if metric.type != "categorical" or not step.shares:
        return step
    good = [shift for name, shift in step.shares.items() if name in metric.good]
    value = sum(shift.value for shift in good)
    if step.level and math.isclose(step.level.value, value, abs_tol=1e-6):
        return step
    return replace(step, level=Shift(value=value, error=math.hypot(*(shift.error for shift in good))))


def _ends(series: Series, days: list[date]) -> list[date]:
    """List the first and the last day of each of its runs among these days."""
    around = zip([None, *days], days, [*days[1:], None], strict=False)
    return [day for before, day, after in around if day in series.days and not {before, after} <= series.days.keys()]


def _of_the_last_week(chain: dict[int, Series]) -> list[int]:
    """List the judges that scored within a week of the last score, the one that scored last first."""
    ends = {each: one.last_scored for each, one in chain.items() if one.last_scored}
    return sorted((each for each in ends if (max(ends.values()) - ends[each]).days < 7), key=ends.__getitem__)[::-1]


def _with_plain_moves(own: Sequence[Bridge], joined: Series, in_use: set[int]) -> list[Bridge]:
    """Add the moves between these judges that were made by editing the monitor. Their steps are known already."""
    found: list[Bridge] = []
    for bridge, following in zip(own, [*own[1:], None], strict=True):
        found.append(bridge)
        present = [each for each in joined.rater_ids if each in in_use] or [bridge.new_id]
        successors = [following.old_id] if following else present
        if bridge.new_id not in successors:
            until = following.switched_at if following else datetime.now(UTC)
            last = (following.scored_until if following else None) or date.max
            days = [day for day in joined.days if day <= last and bridge.new_id in _judges_on(joined, day)]
            found.append(
                replace(
                    bridge,
                    old_id=bridge.new_id,
                    new_id=successors[0],
                    step=Step(n=0, level=None, shares={}),
                    switched_at=until,
                    scored_until=max(days, default=None),
                )
            )
    return found


def _placed(own: Sequence[Bridge], joined: Series) -> list[tuple[date, Bridge]]:
    """Give each switch its day. One that was undone before its judge had scored anything is left out, with its undo."""
    placed: list[tuple[date, Bridge]] = []
    scored_until = date.min
    for bridge in own:
        scored_until = max(scored_until, bridge.scored_until or date.min)
        day = _day_of(bridge, scored_until, joined)
        if placed:
            day_before, before = placed[-1]
            day = max(day, day_before)
            if day == day_before and bridge.new_id == before.old_id and before.new_id not in _judges_on(joined, day):
                placed.pop()
                continue
        placed.append((day, bridge))
    return placed


def _day_of(bridge: Bridge, scored_until: date, joined: Series) -> date:
    """Place a switch by the items' days, since those that came late or were waiting went to the new judge."""
    if {bridge.old_id, bridge.new_id} <= _judges_on(joined, scored_until):
        return scored_until
    return min([_local_day(bridge), *(each for each in joined.days if each > scored_until)])


def _judges_on(joined: Series, day: date) -> set[int]:
    return {part.series.rater.id for part in joined.parts_on(day)}


def _local_day(bridge: Bridge) -> date:
    return bridge.switched_at.astimezone(zone()).date()
