"""What the figures should be, counted from plain dictionaries with none of the product's code."""

from collections import Counter
from dataclasses import dataclass, field

AUTHORS = ("bot", "file", "person")


@dataclass(frozen=True)
class Given:
    """A score, with what it was given to and under."""

    answer: str | None
    asked_as: tuple  # the judge's model and the metric's wording
    scale: int
    order: int  # of the versions: a later one has a higher number
    value: bool | None  # None is a judge error
    skipped: bool = False


@dataclass
class Book:
    """Everything that the steps have done."""

    outputs: dict = field(default_factory=dict)  # by item
    answers: Counter = field(default_factory=Counter)
    overridden: dict = field(default_factory=dict)  # by item: who changed its output, and the one that was sent
    labels: dict = field(default_factory=dict)  # by what `subject` gives
    in_files: dict = field(default_factory=dict)  # the last value that a file gave
    scores: dict = field(default_factory=dict)  # by judge and item: the current one
    by_answer: dict = field(default_factory=dict)  # by judge, item and answer: the last one
    newest: dict = field(default_factory=dict)  # by judge and item
    had: set = field(default_factory=set)  # each item with each of its answers
    by_version: dict = field(default_factory=dict)  # by judge, item, answer, scale and how it asked: the last one
    models: dict = field(default_factory=dict)  # by judge
    edited: dict = field(default_factory=dict)  # by judge, and None for the metric: when it was last edited
    wording: str = "Is it right?"
    scale: int = 1
    clock: int = 0

    def is_change(self, name, output, author):
        by, sent = self.overridden.get(name, ("bot", None))
        is_repeat = output == sent and AUTHORS.index(author) < AUTHORS.index(by)
        return name not in self.outputs or (self.outputs[name] != output and not is_repeat)

    def put(self, name, output, author):
        """Gives whether that changed anything."""
        if not self.is_change(name, output, author):
            return False
        _, sent = self.overridden.pop(name, (None, self.outputs.get(name)))
        if author != "bot":
            self.overridden[name] = (author, sent)
        self.outputs[name] = output
        self.answers[name] += 1
        for judge in self.models:
            if (name, output) in self.had and (judge, name) in self.newest:
                self.scores[judge, name] = self.by_answer.get((judge, name, output), self.newest[judge, name])
        self.had.add((name, output))
        return True

    def subject(self, name, rater):
        """A label is of an answer's text and a scale. The scale goes to and fro between two."""
        return (name, rater, self.outputs[name], self.scale % 2)

    def import_label(self, name, rater, value):
        key = (name, rater, self.answers[name], self.scale)
        if self.in_files.get(key) != value:
            self.in_files[key] = self.labels[self.subject(name, rater)] = value

    def has_labels(self, name):
        return any((label[0], label[2]) == (name, self.outputs[name]) for label in self.labels)

    def note_edit(self, judge=None):
        self.clock += 1
        self.edited[judge] = self.clock

    def judge(self, judge, name):
        output, model = self.outputs[name], self.models[judge]
        value = None if output is None or "unreadable" in output else model == "kind" or "good" in output
        order = max(self.edited.get(judge, 0), self.edited.get(None, 0))
        given = Given(output, (model, self.wording), self.scale, order, value, skipped=output is None)
        self.scores[judge, name] = self.newest[judge, name] = self.by_answer[judge, name, output] = given
        self.by_version[judge, name, output, self.scale, given.asked_as] = given

    def reference(self):
        said = {}
        for subject, value in self.labels.items():
            name, rater, *_ = subject
            if subject == self.subject(name, rater):
                said.setdefault(name, {})[rater] = value
        found = {}
        for name, by_rater in said.items():
            votes = [by_rater["gold"]] if "gold" in by_rater else list(by_rater.values())
            if votes.count(True) != votes.count(False):
                found[name] = votes.count(True) > votes.count(False)
        return found, set(said)

    def standing(self, judge, names, scale):
        """The judge's scores of the present answers."""
        given = {name: self.scores.get((judge, name)) for name in names}
        return {
            n: s for n, s in given.items() if s and (s.answer, s.scale) == (self.outputs[n], scale) and not s.skipped
        }

    def level(self, judge):
        """n, judge errors and the rate, on the newest scale that the judge has scores on."""
        scales = [score.scale for (who, _), score in self.scores.items() if who == judge]
        if not scales:
            return None
        values = [score.value for score in self.standing(judge, self.outputs, max(scales)).values()]
        passed, n = values.count(True), len(values) - values.count(None)
        return (n, values.count(None), passed / n if n else None)

    def agreement(self, judge):
        """n, judge errors, kappa and whether they are of an earlier version. None without a score that counts."""
        reference, labelled = self.reference()
        scores = self.standing(judge, labelled, self.scale)
        in_use = (self.models[judge], self.wording)
        for name in labelled:  # what it said before an edit that was undone
            earlier = self.by_version.get((judge, name, self.outputs[name], self.scale, in_use))
            if earlier and not earlier.skipped:
                scores[name] = earlier
        if not scores:
            return None
        versions = {score.asked_as for score in scores.values()}
        newest = max(scores.values(), key=lambda score: score.order).asked_as
        chosen = in_use if in_use in versions else newest
        values = {name: score.value for name, score in scores.items() if score.asked_as == chosen and name in reference}
        pairs = [(reference[name], value) for name, value in values.items() if value is not None]
        return (len(pairs), len(values) - len(pairs), kappa(pairs), chosen != in_use)


def kappa(pairs):
    if len({value for pair in pairs for value in pair}) < 2:
        return None
    n = len(pairs)
    same = sum(a == b for a, b in pairs) / n
    first, second = (sum(pair[side] for pair in pairs) / n for side in (0, 1))
    chance = first * second + (1 - first) * (1 - second)
    return (same - chance) / (1 - chance)
