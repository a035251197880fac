"""Whatever is done in whatever order, every door gives the figures of a plain recount."""

import pytest
from fastapi.testclient import TestClient
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from judgeforge_core.api.app import create
from judgeforge_core.domain.errors import ReplacesLabelsError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.review import ReviewTask
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.analysis import agreement, load_ratings
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import curation, exports, ingest
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from judgeforge_core.store import review_queue
from judgeforge_core.store.postgres import db
from tests import build
from tests.figures.marked import only, reads_the_mark
from tests.figures.recount import Book
from tests.provider import Value
from tests.services.monitoring.streams import add_ratings
from tests.services.runs.live import edit, work
from tests.store import recount

NAMES = [f"i{n}" for n in range(6)]
FIRST = {name: "good" if n % 2 else "bad" for n, name in enumerate(NAMES)}
names, judges = st.sampled_from(NAMES), st.sampled_from(["first", "second"])
raters = st.sampled_from(["one", "two", "gold"])
outputs = st.sampled_from(["good", "bad", "good too", "bad too", "unreadable", None])
some_outputs = st.dictionaries(names, outputs, min_size=1)
SCALES = [
    {"type": "boolean", "categories": [], "good": []},
    {"type": "categorical", "categories": ["fail", "pass"], "good": ["pass"]},
]


def answer(asked):
    said = reads_the_mark(asked)
    return Value(["fail", "pass"][said]) if isinstance(said, bool) and '"pass"' in asked.system else said


class Lab(RuleBasedStateMachine):
    """Each example has a dataset, a metric and judges of its own, in one database."""

    cli = api = provider = None
    examples = 0

    def __init__(self):
        super().__init__()
        Lab.examples += 1
        self.name = f"case {Lab.examples}"  # of the dataset, the metric, the rubric and the monitor
        self.book = Book(models={"first": "right", "second": "kind"})
        self.undoable, self.sent = {}, {}
        build.metric(self.name, judge_instructions=self.book.wording)
        definitions.save_alone(Rubric.parse(name=self.name, metrics=[self.name]))
        for judge, model in self.book.models.items():
            build.judge(self.provider, self.named(judge), model=model)
        self.switch_the_monitor("first")
        self.dataset = datasets.get(self.name)

    def named(self, judge):
        return f"{judge} of {self.name}"

    @property
    def metric(self):
        return lookup.stored(Metric, self.name)

    def rows(self, given):
        return [{"id": name, "input": f"Question {name}", "output": output} for name, output in given.items()]

    def monitor_judges(self, changed):
        work()
        for name in changed:
            self.book.judge(self.watching, name)

    @initialize(labels=st.lists(st.booleans(), min_size=6, max_size=6))
    def start_with_judged_and_labelled_items(self, labels):
        self.send(FIRST)
        for name, value in zip(NAMES, labels, strict=True):
            self.label(name, "one", value)

    @rule(given=some_outputs, times=st.integers(1, 2), replace=st.booleans())
    def import_a_file(self, given, times, replace):
        changed = [name for name, output in given.items() if self.book.is_change(name, output, "file")]
        if any(map(self.book.has_labels, changed)) and not replace:
            with pytest.raises(ReplacesLabelsError):
                build.items(self.rows(given), self.name)
            return
        for _ in range(times):
            build.items(self.rows(given), self.name, replace_labelled=replace)
        for name, output in given.items():
            self.book.put(name, output, "file")

    @rule(given=some_outputs)
    def send(self, given):
        build.send(*self.rows(given), dataset=self.name)
        self.sent |= given
        self.monitor_judges([name for name, output in given.items() if self.book.put(name, output, "bot")])

    @rule()
    def send_everything_again(self):
        self.send(self.sent)

    @rule(name=names, output=outputs)
    def edit_an_answer(self, name, output):
        ingest.edit(self.dataset, name, output=output)
        self.monitor_judges([name] if self.book.put(name, output, "person") else [])

    @rule(name=names)
    def put_the_first_answer_back(self, name):
        self.edit_an_answer(name, FIRST[name])

    @rule(name=names, rater=raters, value=st.booleans())
    def label(self, name, rater, value):
        """On the Review page, so that it can be undone."""
        stored, desk = (
            explorer.item(self.dataset, name),
            labelling.LabellingQueue(self.dataset, self.metric, "curated", rater),
        )
        about = {"dataset_id": self.dataset.id, "item_id": stored.id, "metric_id": self.metric.id}
        review_queue.add([about | {"lane": "curated", "reviewers": 3}])
        desk.label(task_of(stored), stored, "pass" if value else "fail")
        subject = self.book.subject(name, rater)
        self.book.labels[subject] = value
        self.undoable[rater] = [each for each in self.undoable.get(rater, []) if each[0] != name] + [subject]

    @rule(given=st.dictionaries(names, st.booleans(), min_size=1))
    def import_labels(self, given):
        values = {name: "pass" if value else "fail" for name, value in given.items()}
        build.ratings(values, self.name, self.name, "filed")
        for name, value in given.items():
            self.book.import_label(name, "filed", value)

    @rule(rater=raters)
    def undo(self, rater):
        labelling.LabellingQueue(self.dataset, self.metric, "curated", rater).undo()
        if self.undoable.get(rater):
            self.book.labels.pop(self.undoable[rater].pop())

    @rule()
    def export_and_import_elsewhere(self):
        self.book.clock += 1
        name = f"{self.name} at {self.book.clock}"
        build.items(list(exports.records(self.dataset, "items")), name)
        add_ratings(list(exports.records(self.dataset, "reviews")), name)
        assert self.reference_in(name) == self.book.reference()[0]

    @rule()
    def promote(self):
        """The set keeps a copy of each answer that it was given, so only the present ones are compared."""
        name = f"{self.name} promoted"
        curation.copy_to_golden(self.dataset, ALL, name)
        present = {f"Question {item}": (item, output) for item, output in self.book.outputs.items()}
        labels = self.reference_in(name)
        found = {
            present[copy["input"]][0]: labels[copy["id"]]
            for copy in exports.records(datasets.get(name), "items")
            if copy["id"] in labels and copy["output"] == present[copy["input"]][1]
        }
        assert found == self.book.reference()[0]

    def reference_in(self, dataset):
        rated = load_ratings.load(datasets.get(dataset), self.metric, current=False)
        values = zip(rated.rows, rated.reference().values, strict=True)
        return {row.item_id: value in (True, "pass") for row, value in values if value is not None}

    @rule(judge=judges, some=st.sets(names, min_size=1))
    def run_on_some_items(self, judge, some):
        build.run(self.name, [self.named(judge)], [self.name], selection=only(self.name, some))
        for name in some:
            self.book.judge(judge, name)

    @rule(judge=judges, model=st.sampled_from(["right", "kind", "right too"]))
    def edit_a_judge(self, judge, model):
        if model != self.book.models[judge]:
            edit(Judge, self.named(judge), model=model)
            self.book.models[judge] = model
            self.book.note_edit(judge)

    @rule(wording=st.sampled_from(["Is it right?", "Is it correct?"]))
    def reword_the_metric(self, wording):
        if wording != self.book.wording:
            edit(Metric, self.name, judge_instructions=wording)
            self.book.wording = wording
            self.book.note_edit()

    @rule()
    def change_the_scale(self):
        edit(Metric, self.name, **SCALES[self.book.scale % 2])
        self.book.scale += 1
        self.book.note_edit()

    @rule(judge=judges)
    def switch_the_monitor(self, judge):
        monitors.save(Monitor(name=self.name, dataset=self.name, rubric=self.name, judge=self.named(judge)))
        self.watching = judge

    @invariant()
    def levels_are_those_of_a_recount(self):
        query = {"dataset": self.name, "metric": self.name}
        commands = {each["judge"]: each for each in self.cli("estimate", "--dataset", self.name)["estimates"]}
        assert self.api.get("/api/analytics/estimate", params=query).json()["estimates"] == list(commands.values())
        for judge in self.book.models:
            wanted, name = self.book.level(judge), self.named(judge)
            found = commands.get(name)
            assert (found and (found["n"], found["failed"], found["raw"])) == (wanted and pytest.approx(wanted))
            if wanted and wanted[0]:
                (state,) = overview.summarise(self.dataset, Period.ending(today(), 7), rater=name).metrics
                (shown,) = self.api.get("/api/analytics/overview", params=query | {"judge": name}).json()["metrics"]
                assert (state.now.n, state.now.failed, state.now.value) == pytest.approx(wanted)
                assert (shown["n"], shown["failed"], shown["value"]) == pytest.approx(wanted)
                assert (state.basis.n, state.basis.items) == (wanted[0], len(self.book.outputs))
                assert state.basis.left_out.no_output == list(self.book.outputs.values()).count(None)
        assert recount.mismatches(self.dataset.id) == 0

    @invariant()
    def a_task_is_owed_while_no_label_stands(self):
        _, labelled = self.book.reference()
        owed = [name for name, output in self.book.outputs.items() if output is not None and name not in labelled]
        assert sum(lane.owed for lane in labelling.lanes(self.dataset)) == len(owed)

    @invariant()
    def agreement_is_that_of_a_recount(self):
        reference, labelled = self.book.reference()
        if not labelled:
            return
        document = self.cli("agreement", "--dataset", self.name, "--metric", self.name)
        answer = self.api.get("/api/analytics/agreement", params={"dataset": self.name, "metric": self.name}).json()
        assert (answer["raters"], document["labelled"]) == (document["raters"], len(reference))
        cards = {card.name: card for card in agreement.measure(self.dataset, self.metric).cards}
        commands = {each["name"]: each for each in document["raters"]}
        for judge in self.book.models:
            wanted, name = self.book.agreement(judge), self.named(judge)
            if wanted is None:
                assert name not in cards or (cards[name].n, cards[name].failed) == (0, 0)
                continue
            card, found = cards[name], commands[name]
            assert (card.n, card.failed, card.kappa.value, card.basis.outdated) == pytest.approx(wanted)
            assert (found["n"], found["failed"], found["kappa"], found["basis"]["outdated"]) == pytest.approx(wanted)
            assert card.basis.items == len(reference)


def task_of(stored):
    sql = "SELECT id, item_id, lane, chance FROM review_tasks WHERE item_id = %(id)s"
    return db.objects(ReviewTask, sql, id=stored.id)[0]


def test_every_door_agrees_with_a_recount_after_every_step(cli, provider):
    provider.answer = answer
    with TestClient(create(), headers={"X-API-Key": "admin-key"}) as api:
        Lab.cli, Lab.api, Lab.provider = staticmethod(cli), api, provider
        # Shrinking would take minutes on a real database. The steps are printed all the same.
        quick = settings(max_examples=6, stateful_step_count=20, phases=[Phase.generate])
        run_state_machine_as_test(Lab, settings=quick)
