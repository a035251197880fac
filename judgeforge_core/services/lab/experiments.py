"""Variants of a judge on a golden set: run them, rank them, and put one in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal, TypedDict, Unpack

from pydantic import JsonValue

from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item, Split
from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import ATTEMPTS, Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.judging.prompt import Instructions, instructions_for
from judgeforge_core.services import access
from judgeforge_core.services.analysis import levels, load_ratings
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.analysis.scorecards import Scorecard, scorecard, spend
from judgeforge_core.services.catalog import conversations, masking, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab import rollbacks, sentences
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import definitions as stored
from judgeforge_core.store import expiry, item_batches, items, learning
from judgeforge_core.store.postgres import db

IN_USE = "in use"
# Drafts that JudgeForge writes again and again, so no variant may have their names.
UNSAVED_EDIT = "edit before saving"
REPEATED = "again"


class VariedSettings(TypedDict, total=False):
    """The settings of `rollbacks.SHARED`, before they are validated."""

    model: str
    temperature: float | str | None
    parameters: JsonValue
    template: str | None
    output_mode: Literal["schema", "prompt"]
    max_tokens: int | None


@dataclass(frozen=True)
class Entry:
    version: Versioned[Judge]
    card: Scorecard
    spend: Spend


@dataclass(frozen=True)
class Experiment:
    """Where an experiment starts: a judge, a metric, and the golden set that says who is right."""

    dataset: Dataset
    judge: Versioned[Judge]
    metric: Versioned[Metric]

    def variants(self) -> list[Versioned[Judge]]:
        """The version in use, then the newest draft of each name."""
        drafts = {each.label: each for each in stored.history(self.judge) if not each.version}
        return [self.judge, *drafts.values()]

    def is_promoted(self, variant: Versioned[Judge]) -> bool:
        """Whether the version in use was made from this draft, so that running both would pay twice."""
        return not variant.version and variant.spec.as_judged == self.judge.spec.as_judged

    def plan(self, versions: Sequence[Versioned[Judge]]) -> Plan:
        """Plan a run with the metrics that share this one's call in a monitor, so that the request is the monitor's."""
        watching = [
            replace(plan, metrics=tuple(self.metric if each.id == self.metric.id else each for each in plan.metrics))
            for _, plan in monitors.working()
            if self.judge.id in {judge.id for judge in plan.judges}
        ]
        company = (group for plan in watching for group, _ in calls_of(plan) if self.metric in group)
        return Plan(next(company, (self.metric,)), tuple(versions))

    def side(self, split: Split, limit: int | None = None) -> Selection:
        whole = self.sides()[split]
        return replace(whole, item_ids=(whole.item_ids or ())[:limit])

    def sides(self) -> dict[Split, Selection]:
        """Select the labelled items that have their text. Dev leaves out the twins of test items."""
        labelled = load_ratings.labelled_items(self.dataset, self.metric)
        labelled = labelled - expiry.among(list(labelled))
        dev = labelled & splits.safe_to_learn_from(self.dataset)
        return {
            "dev": Selection(split="dev", item_ids=tuple(sorted(dev))),
            "test": Selection(split="test", item_ids=tuple(sorted(labelled))),
        }

    def launch(
        self,
        versions: Sequence[Versioned[Judge]],
        selection: Selection,
        *,
        title: str | None = None,
        fresh: bool = False,
        attempts: int = ATTEMPTS,
        wake: bool = True,
    ) -> Run:
        return runs.launch(
            self.dataset,
            self.plan(versions),
            selection,
            purpose="experiment",
            trigger="experiment",
            title=title,
            fresh=fresh,
            attempts=attempts,
            wake=wake,
        )

    def ratings(self, versions: Sequence[Versioned[Judge]], selection: Selection) -> RatingsTable:
        """Load what each said to the request that `plan` makes now. Answers to another are no evidence on it."""
        sources = [Source(title(each), each, prompt_hash=self._instructions(each).prompt_hash) for each in versions]
        return load_ratings.load(self.dataset, self.metric, selection, sources=sources, look="Prompt lab")

    def leaderboard(self, ratings: RatingsTable) -> list[Entry]:
        """Rank the variants that have been run by kappa, on the items that all were run on."""
        reference = ratings.reference().only(shared_rows(ratings))
        entries = [
            Entry(column.version.of_kind(Judge), scorecard(ratings, column, reference, with_learnt=True), spend(column))
            for column in ratings.judges
            if column.version and column.score_ids
        ]
        return sorted(entries, key=lambda entry: 2 if entry.card.headline.value is None else -entry.card.headline.value)

    def prompt(self, version: Versioned[Judge]) -> str:
        return self._instructions(version).system

    def _instructions(self, version: Versioned[Judge]) -> Instructions:
        judge = masking.with_masked_examples(version.spec, masking.own(self.dataset.id))
        return instructions_for(judge, [metric.spec for metric in self.plan([version]).metrics])

    def difference(self, a: Versioned[Judge], b: Versioned[Judge]) -> str:
        """Show how two versions' prompts differ, and the settings that are sent with them."""
        texts = [
            "".join(f"{field}: {getattr(each.spec, field)}\n" for field in rollbacks.SHARED if field != "template")
            + self.prompt(each)
            for each in (a, b)
        ]
        return definitions.text_difference(*texts)

    def usable_as_examples(self, item_ids: Sequence[int]) -> Iterator[StoredItem]:
        """Stream those of the dev items that no other dataset tests on."""
        return (
            each for each in item_batches.each_item(splits.without_test_twins(item_ids)) if not each.item.is_expired
        )

    def examples(self, item_ids: Sequence[int]) -> list[Example]:
        """Make examples for the prompt from labelled dev items, with the reviewers' notes as their explanations."""
        if not set(item_ids) <= set(self.side("dev").item_ids or ()):
            raise InputError("Only labelled dev items can be examples in a prompt.")
        ratings, texts = self.ratings([], Selection(item_ids=tuple(item_ids))), items.by_id(item_ids)
        return [
            Example(
                item=self._as_example(texts[row.item_pk]),
                value=label,
                explanation=next((note for c in ratings.labellers if (note := c.notes.get(place))), ""),
                dataset=self.dataset.name,
            )
            for place, (row, label) in enumerate(zip(ratings.rows, ratings.reference().values, strict=True))
            if label is not None
        ]

    def _as_example(self, stored: StoredItem) -> Item:
        """A conversation keeps its session, so that deleting any of its turns finds the example."""
        item = conversations.as_seen_by(self.metric.spec, stored)
        is_whole = self.metric.spec.scope == "conversation" and item.session_id
        metadata = {"session_id": item.session_id} if is_whole else {}
        return item.model_copy(update={"metadata": metadata, "created_at": None})

    def varied(
        self, base: Judge, instructions: str | None, examples: Sequence[Example], **settings: Unpack[VariedSettings]
    ) -> Judge:
        """Build the judge in use with the settings of `base` that the lab varies, and then those given.

        Instructions that are the metric's own, or blank, leave the judge following the metric.
        """
        name, in_use = self.metric.name, self.judge.spec
        own = (instructions or "").strip()
        wording = {name: own} if own and own != self.metric.spec.judge_instructions.strip() else {}
        return in_use.changed(
            instructions={key: text for key, text in in_use.instructions.items() if key != name} | wording,
            examples={key: shown for key, shown in in_use.examples.items() if key != name}
            | ({name: examples} if examples else {}),
            **{field: getattr(base, field) for field in rollbacks.SHARED} | dict(settings),
        )

    @access.needs("edit")
    def add_variant(self, label: str, spec: Judge) -> Versioned[Judge]:
        """Store a variant. Its name must be new for this judge, under whichever metric."""
        label = Spec.parse(name=label).name
        if label.isdigit() or "@" in label:
            raise InputError("Give the variant a name in words, without @.")
        if name_key(label) in (IN_USE, UNSAVED_EDIT, REPEATED):
            raise InputError(f"JudgeForge uses the name '{label}' itself. Choose another name.")
        with db.transaction():
            known = {each.version_id for each in self.variants()}
            saved = definitions.save_draft(spec, label, overwrite=False)
            if saved.version_id not in known:
                access.log("edit", "Added a variant", f"{saved.name}@{label}")
        return saved

    def free_name(self) -> str:
        taken = {name_key(each.label) for each in self.variants()[1:]}
        return next(name for n in count(len(taken) + 1) if (name := f"variant {n}") not in taken)

    @access.needs("edit")
    def promote(self, variant: Versioned[Judge]) -> Versioned[Judge]:
        """Put what the lab varies in use. Limits or other metrics' prompts that changed meanwhile stay."""
        name, spec = self.metric.name, variant.spec
        promoted = self.varied(spec, spec.instructions.get(name), spec.examples.get(name, ()))
        moved = (promoted.provider, promoted.base_url) != (spec.provider, spec.base_url)
        if moved or self.prompt(replace(variant, spec=promoted)) != self.prompt(variant):
            raise InputError(
                f"'{self.judge.name}' has changed since '{variant.label}' was made, so the monitor would not send the "
                "request that was measured. Start a new variant from this one, and measure that."
            )
        with db.transaction():
            label = sentences.promoted(variant.label)
            saved = definitions.save(promoted, based_on=self.judge.version, label=label).stored
            learning.add_promotion(saved.version_id, self.metric.id, self.dataset.id)
            access.log("edit", "Promoted a variant", f"{saved.name}, version {saved.version}")
        return saved

    @access.needs("edit")
    def roll_back(self) -> Versioned[Judge]:
        """Undo the last change for this metric, as a new version. Other metrics' prompts, limits and prices stay."""
        found = rollbacks.find(self.judge, self.metric)
        if not found:
            raise InputError(f"'{self.judge.name}' has no earlier version to go back to for '{self.metric.name}'.")
        with db.transaction():
            label = sentences.rolled_back(found.to.version)
            saved = definitions.save(found.spec, based_on=self.judge.version, label=label).stored
            learning.add_rollback(saved.version_id, found.to.version_id)
            access.log("edit", "Rolled a judge back", f"{saved.name}, version {saved.version}")
        return saved


def recorded_with_variants(dataset: Dataset, catalog: Catalog) -> list[Versioned[Judge]]:
    """Find the recorded judges whose experiment on this dataset can be read, though not run."""
    recorded = (each for each in catalog.every(Judge) if each.spec.provider == "recorded")
    varied = [judge for judge in recorded if any(not each.version for each in stored.history(judge))]
    scored = {name for names in levels.who_scored(dataset).values() for name in names} if varied else set()
    return [judge for judge in varied if judge.name in scored]


def shared_rows(ratings: RatingsTable) -> set[int]:
    """Find the rows that all variants were asked, so that one that met only easy items cannot outrank the rest."""
    return set(range(len(ratings.rows))).intersection(*(column.asked for column in ratings.judges if column.score_ids))


def title(version: Versioned[Judge]) -> str:
    return IN_USE if version.version else version.label
