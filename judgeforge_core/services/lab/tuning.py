"""The tuner: a model reads a judge's mistakes on dev items and proposes better instructions.

The dev items are cut in two. The proposer sees mistakes from one part; its proposals are scored on the other.
Test items are never loaded, and nothing is ever promoted here.
"""

import hashlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import InputError, SetupError, UserError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Progress, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.judging.proposals import Case, Proposal, proposal_prompt, read_proposal
from judgeforge_core.judging.replies import CallError
from judgeforge_core.services import access
from judgeforge_core.services.analysis import comparison
from judgeforge_core.services.analysis.comparison_summary import VariantSummary, summarise_variant
from judgeforge_core.services.catalog import conversations, datasets, explorer, masking, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab import sentences
from judgeforge_core.services.lab.experiments import Experiment
from judgeforge_core.services.runs import costs, queue, runs
from judgeforge_core.services.runs.requests import orders
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.services.scoring import direct_calls
from judgeforge_core.services.scoring.direct_calls import Question
from judgeforge_core.store import tunings
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs
from judgeforge_core.store.tunings import Tuning

DEFAULT_CALLS = 600
CANDIDATES = 3
STUDY_SHARE = 0.4
MOST_STUDIED = 80
MOST_CASES = 8
FEWEST_HELD_OUT = 6  # five wins out of five could still be chance
# With fewer held-out items than this for each, one candidate is a better use of the calls than three.
ENOUGH_HELD_OUT = 40
LEVEL = 0.05
MOST_UNANSWERED = 0.25  # of a step's calls
SLOW_DOWN_SECONDS = (5.0, 60.0)  # where a 429 names no wait, and at most
PROPOSAL_TOKENS = (6000, 500)  # in and out, to estimate the cost
Wait = Callable[[Run], Status]


@dataclass
class Outcome:
    verdict: str = "no reliable gain"  # or "proposal", or "stopped"
    conclusion: str = ""
    proposal: str | None = None  # the variant, as `compare` takes it
    calls: int = 0
    cost: float = 0.0  # US dollars, of judge and proposer together
    unpriced: int = 0  # answered calls whose price is unknown; they are not in `cost`
    failed: int = 0  # the judge's verdicts
    studied: int = 0
    held_out: int = 0
    unusable: int = 0
    candidates: list[VariantSummary] = field(default_factory=list)


def expected_cost(experiment: Experiment, proposer: str, max_calls: int) -> CostEstimate:
    """Estimate the most that it can cost: every dev item judged by the judge and each candidate, within the limit."""
    once = costs.expected_cost(
        experiment.dataset, experiment.plan([experiment.judge]), experiment.side("dev"), fresh=True
    )
    judged = max(min(once.calls * (CANDIDATES + 1), max_calls - CANDIDATES), 0)
    spec = Catalog().get(Judge, proposer).spec
    proposing = cost_of(spec, spec.model, *PROPOSAL_TOKENS)
    unpriced = judged if once.unpriced else 0
    if proposing is None:
        unpriced += CANDIDATES
    cost = once.cost / max(once.calls, 1) * judged + CANDIDATES * (proposing or 0)
    return CostEstimate(
        once.items, judged + CANDIDATES, unpriced=unpriced, cost=cost, guessed=judged if once.guessed else 0
    )


@access.needs("edit")
def request(experiment: Experiment, proposer: str, max_calls: int, *, in_worker: bool) -> int:
    """Record what is asked. With `in_worker` a worker carries it out; else the caller does."""
    for judge in (experiment.judge, Catalog().get(Judge, proposer)):
        if not judge.spec.makes_calls:
            raise InputError(f"'{judge.name}' is not a model, so it has no prompt to tune and cannot propose one.")
    if not experiment.side("dev").item_ids:
        raise InputError(f"'{experiment.dataset.name}' has no dev items with a label for '{experiment.metric.name}'.")
    splits.refuse_test_items([example for shown in experiment.judge.spec.examples.values() for example in shown])
    with db.transaction():
        tuning_id = tunings.add(
            experiment.dataset.id, experiment.metric.name, experiment.judge.name, proposer, max_calls, in_worker
        )
        if in_worker:
            jobs.defer("tune", f"tune:{tuning_id}", tuning_id=tuning_id)
        access.log("edit", "Started the tuner", f"{experiment.judge.name} on {experiment.dataset.name}")
    return tuning_id


def latest(experiment: Experiment) -> Tuning | None:
    """Find the latest tuning. One whose worker died is closed here, so that it does not seem to run for ever."""
    found = tunings.latest(experiment.dataset.id, experiment.metric.name, experiment.judge.name)
    if found and found.in_worker and not found.outcome and not tunings.has_job(found.id):
        tunings.note(found.id, "Ended", asdict(Outcome("stopped", sentences.INTERRUPTED)))
        return tunings.by_id(found.id)
    return found


@access.needs("edit")
def carry_out(tuning_id: int, wait: Wait) -> Outcome:
    asked, catalog = tunings.by_id(tuning_id), Catalog()
    outcome = Outcome()
    try:
        experiment = Experiment(
            datasets.by_id(asked.dataset_id),
            catalog.get(Judge, asked.judge),
            catalog.get(Metric, asked.metric),
        )
        _Tuner(asked, experiment, catalog.get(Judge, asked.proposer), wait, outcome).tune()
    except UserError as error:
        outcome.verdict, outcome.conclusion = "stopped", str(error)
    finally:
        if not outcome.conclusion:
            outcome.verdict, outcome.conclusion = "stopped", sentences.INTERRUPTED
        tunings.note(tuning_id, "Ended", asdict(outcome))
    return outcome


@dataclass
class _Tuner:
    asked: Tuning
    experiment: Experiment
    proposer: Versioned[Judge]
    wait: Wait
    outcome: Outcome

    def tune(self) -> None:
        study, held_out, wanted = self._divide()
        self.outcome.studied, self.outcome.held_out = len(study), len(held_out)
        if len(held_out) < FEWEST_HELD_OUT or not study:
            return self._conclude(sentences.too_little_to_test())
        self._step(sentences.studying(len(study)))
        if not self._judge([self.experiment.judge], study).ok:
            return self._conclude(sentences.no_verdicts(len(study)))
        cases = self._cases(study)
        if not cases:
            return self._conclude(sentences.no_disagreements(len(study)))
        variants = self._variants(cases, wanted)
        if not variants:
            return self._conclude(sentences.no_usable_proposal(self.proposer.name))
        self._step(sentences.scoring_proposals(len(held_out)))
        self._judge([self.experiment.judge, *variants], held_out)
        return self._decide(variants, held_out)

    def _divide(self) -> tuple[list[int], list[int], int]:
        """The items to study, those held out, and the number of candidates that the calls allow."""
        ratings = self.experiment.ratings([], self.experiment.side("dev"))
        families: dict[int, list[int]] = {}
        for row, group, label in zip(ratings.rows, ratings.groups.tolist(), ratings.reference().values, strict=True):
            if label is not None:
                families.setdefault(group, []).append(row.item_pk)
        names = {row.item_pk: row.item_id for row in ratings.rows}
        shuffled = sorted(
            families.values(), key=lambda family: hashlib.sha256(b"tune" + names[family[0]].encode()).digest()
        )
        affordable = (self.asked.max_calls - CANDIDATES) // len(orders(self.experiment.metric.spec))
        to_study = int(min(len(ratings.rows) * STUDY_SHARE, MOST_STUDIED, affordable / 5))
        study: list[int] = []
        rest: list[int] = []
        for family in shuffled:
            (study if len(study) < to_study else rest).extend(family)
        study = study[:to_study]
        left = max(affordable - len(study), 0)
        wanted = max(min(left // max(min(len(rest), ENOUGH_HELD_OUT), 1) - 1, CANDIDATES), 1)
        return study, rest[: left // (wanted + 1)], wanted

    def _judge(self, versions: list[Versioned[Judge]], item_ids: list[int]) -> Progress:
        """Each call is tried once, so that the budget of calls holds whatever the provider does."""
        run = self.experiment.launch(
            versions,
            Selection(item_ids=tuple(item_ids)),
            attempts=1,
            wake=self.asked.in_worker,
            title="Tuning",
        )
        try:
            status = self.wait(run)
        finally:
            if runs.unfinished_judges(run):
                runs.cancel(run)
            self._count(run)
        if status.state != "finished":
            raise SetupError(" ".join(status.waiting_for) or "The run was cancelled.")
        made = runs.calls_made(run)
        if made - sum(rater.spend.calls for rater in status.raters) > max(made * MOST_UNANSWERED, 1):
            (last,) = queue.call_log(
                self.experiment.dataset, judge=self.experiment.judge.name, only_errors=True, limit=1
            )
            raise SetupError(
                f"Too many of {self.experiment.judge.name}'s calls got no reply to conclude anything. {last.error}"
            )
        return status.progress

    def _count(self, run: Run) -> None:
        status = runs.status(run)
        self.outcome.calls += runs.calls_made(run)
        self.outcome.cost += sum(rater.spend.cost for rater in status.raters)
        self.outcome.unpriced += sum(rater.spend.unpriced for rater in status.raters)
        self.outcome.failed += status.progress.failed

    def _cases(self, study: list[int]) -> dict[int, Case]:
        """By item id, those with a reviewer's note first."""
        metric = self.experiment.metric.spec
        ratings = self.experiment.ratings([self.experiment.judge], Selection(item_ids=tuple(study)))
        column, reference = ratings.judges[0], ratings.reference()
        wrong = [row for row, right in enumerate(comparison.rightness(ratings, column, reference)) if right < 1]
        texts = explorer.stored_items([ratings.rows[row].item_pk for row in wrong])
        scores, values = explorer.stored_scores(column.all_score_ids), column.values
        cases = {
            ratings.rows[row].item_pk: Case(
                conversations.as_seen_by(metric, texts[ratings.rows[row].item_pk]),
                str(reference.values[row]).lower() if metric.type == "boolean" else metric.show(reference.values[row]),
                " ".join(filter(None, (person.notes.get(row) for person in ratings.labellers))),
                str(values[row]).lower() if metric.type == "boolean" else metric.show(values[row]),
                scores[column.score_ids[row][0]].explanation,
            )
            for row in wrong
        }
        return dict(sorted(cases.items(), key=lambda pair: not pair[1].note))

    def _variants(self, cases: dict[int, Case], wanted: int) -> list[Versioned[Judge]]:
        spec, name = self.experiment.judge.spec, self.experiment.metric.name
        present = spec.instructions.get(name) or self.experiment.metric.spec.judge_instructions
        found: dict[str, Versioned[Judge]] = {}
        errors: list[CallError] = []
        proposal = None
        for attempt in range(CANDIDATES):
            if len(found) == wanted:
                break
            if isinstance(proposal, CallError) and proposal.action == "slow_down":
                time.sleep(min(proposal.retry_after or SLOW_DOWN_SECONDS[0], SLOW_DOWN_SECONDS[1]))
            self._step(sentences.asking(self.proposer.name, attempt + 1))
            start = attempt * MOST_CASES % len(cases)
            shown = (list(cases)[start:] + list(cases)[:start])[:MOST_CASES]
            proposal = self._propose(present, [cases[each] for each in shown], attempt)
            if isinstance(proposal, CallError):
                errors.append(proposal)
            if not isinstance(proposal, Proposal) or proposal.instructions in (present.strip(), *found):
                self.outcome.unusable += 1
                continue
            chosen = self.experiment.examples([shown[place] for place in proposal.examples])
            examples = splits.without_test_items(chosen) or spec.examples.get(name, ())
            label = f"tuning {self.asked.id}, proposal {attempt + 1}"
            found[proposal.instructions] = self.experiment.add_variant(
                label, self.experiment.varied(spec, proposal.instructions, examples)
            )
        if len(errors) == CANDIDATES:  # that says nothing about what it could propose
            raise SetupError(f"{self.proposer.name}: {errors[-1].message}")
        return list(found.values())

    def _propose(self, present: str, cases: list[Case], attempt: int) -> Proposal | CallError | None:
        rule = masking.of(self.experiment.dataset.id)
        prompt = proposal_prompt(self.proposer.spec, self.experiment.metric.spec, present, cases, attempt, rule)
        question = Question(prompt=prompt, dataset_id=self.experiment.dataset.id)
        answer = direct_calls.ask(self.proposer.spec, [question], "proposal")[0].answer
        self.outcome.calls += 1
        if isinstance(answer, CallError) and (answer.action == "pause" or answer.down):
            raise SetupError(f"{self.proposer.name}: {answer.message}")
        if isinstance(answer, CallError):
            return answer
        self.outcome.cost += answer.cost or 0
        self.outcome.unpriced += answer.cost is None
        return read_proposal(answer, len(cases))

    def _decide(self, variants: list[Versioned[Judge]], held_out: list[int]) -> None:
        """The best of several looks better than it is, so each must pass at the level divided by their number."""
        ratings = self.experiment.ratings([self.experiment.judge, *variants], Selection(item_ids=tuple(held_out)))
        base, *tried = ratings.judges
        results = [comparison.of_columns(ratings, base, column, ratings.reference()) for column in tried]
        self.outcome.candidates = [summarise_variant(each, v.title) for each, v in zip(results, variants, strict=True)]
        reliable = [
            (each, variant)
            for each, variant in zip(results, variants, strict=True)
            if each.accuracy.verdict == "better"
            and (each.accuracy.p_value or 0) < LEVEL / len(variants)
            # Failing on the hard items, or always giving the commoner label, is no gain.
            and len(each.b.failed) <= len(base.failed) + LEVEL * len(held_out)
            and (each.kappa is None or (each.kappa.value or 0) > 0)
        ]
        if not reliable:
            return self._conclude(sentences.no_better_proposal(len(held_out), len(variants)))
        best, variant = max(reliable, key=lambda pair: pair[0].accuracy.difference or 0)
        self.outcome.verdict, self.outcome.proposal = "proposal", variant.title
        return self._conclude(sentences.proposal_found(best.conclusion))

    def _conclude(self, conclusion: str) -> None:
        self.outcome.conclusion = conclusion

    def _step(self, text: str) -> None:
        tunings.note(self.asked.id, text)
