"""A metric: one question that is asked of every item, and the values that answer it."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from judgeforge_core.domain.items import NO_QUESTION, Item
from judgeforge_core.domain.messages import Step
from judgeforge_core.domain.specs import Spec
from judgeforge_core.domain.text import Name

MetricType = Literal["numeric", "boolean", "categorical", "text", "pairwise"]
Scope = Literal["turn", "conversation"]
Value = bool | float | str

PAIRWISE_VALUES = ("A", "B", "tie")
MAX_GRADES = 101
MAX_END = 1e9  # of a scale, to either side
SKIP_REASONS = {
    "output": "The item has no output.",
    "output_b": "The item has no second output to compare.",
    "reference": "The metric requires a reference, and the item has none.",
    "context": "The metric requires context, and the item has none.",
    "steps": "The metric requires the bot's steps, and the item has none.",
    "input": "The item's question was not recorded.",
}


class Metric(Spec):
    type: MetricType = Field(description="`pairwise` compares `output` with `output_b`. `text` is never averaged.")
    min: float = Field(0, ge=-MAX_END, le=MAX_END, description="The low end of a numeric scale.")
    max: float = Field(1, ge=-MAX_END, le=MAX_END, description="Its high end.")
    step: float | None = Field(None, gt=0, description="Divides the scale into at most 101 grades, which kappa needs.")
    categories: tuple[Name, ...] = Field((), max_length=100, description="At least two, for a categorical metric.")
    good: tuple[Name, ...] = Field((), description="The categories that count as good.")
    higher_is_better: bool = Field(True, description="False where low, or false, is good, as for 'toxic'.")
    requires_reference: bool = Field(
        False, description="Only then does the judge see it. An item without one is skipped."
    )
    requires_context: bool = Field(
        False, description="Only then does the judge see it. An item without any is skipped."
    )
    # Left out while unused, so that a metric without them is stored and exported as by earlier releases.
    requires_steps: bool = Field(
        False,
        exclude_if=lambda given: not given,
        description="The judge sees the tools and steps. An item without steps is skipped.",
    )
    sees_all: bool = Field(
        False,
        exclude_if=lambda given: not given,
        description="It is judged in a call of its own, with the reference, context and steps that an item has.",
    )
    scope: Scope = Field(
        "turn", exclude_if=lambda given: given == "turn", description="A conversation is the items of one session_id."
    )
    judge_instructions: str = Field(
        "", max_length=50_000, description="How to judge. Without them, the judge reads the explanation."
    )
    explanation: str = Field("", max_length=10_000, description="What the metric means, for people.")
    when_unchanged: float | None = Field(
        None, description="For rewrites: the value given without a call when the output equals the input."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type != "numeric" and ((self.min, self.max, self.step) != (0, 1, None)):
            raise ValueError("only a numeric metric has min, max and step")
        if self.min >= self.max:
            raise ValueError("min must be below max")
        if self.step:
            steps = (self.max - self.min) / self.step
            if not 1 <= steps + 1e-6 <= MAX_GRADES or abs(steps - round(steps)) > 1e-6:
                raise ValueError(f"step must divide the range evenly, into at most {MAX_GRADES} grades")
        if self.type != "categorical" and self.categories:
            raise ValueError("only a categorical metric has categories")
        distinct = {category.casefold() for category in self.categories}
        if self.type == "categorical" and not 2 <= len(distinct) == len(self.categories):
            raise ValueError("a categorical metric needs two or more different categories")
        if not set(self.good) <= set(self.categories):
            raise ValueError("good may only list the metric's own categories")
        if self.when_unchanged is not None and (
            self.type != "numeric" or not self.min <= self.when_unchanged <= self.max
        ):
            raise ValueError("when_unchanged needs a numeric metric, and a value on its scale")
        if self.scope == "conversation" and (self.type == "pairwise" or self.when_unchanged is not None):
            raise ValueError("a metric of whole conversations cannot be pairwise, or have when_unchanged")
        return self

    @property
    def sees_reference(self) -> bool:
        return self.requires_reference or self.sees_all

    @property
    def sees_context(self) -> bool:
        return self.requires_context or self.sees_all

    @property
    def sees_steps(self) -> bool:
        return self.requires_steps or self.sees_all

    @property
    def value_schema(self) -> tuple[Any, ...]:
        """Values given under different schemas cannot be averaged or compared."""
        return (self.type, self.min, self.max, self.step, frozenset(self.categories), self.scope)

    @property
    def as_judged(self) -> dict[str, Any]:
        """What a judge's answer depends on. A new explanation for people changes no score."""
        return self.model_dump(exclude={"good"} | ({"explanation"} if self.judge_instructions else set()))

    @property
    def meaning(self) -> tuple[str, bool, bool, bool, bool]:
        """What a person's label depends on: the question that they read, and the fields that they see."""
        question = " ".join((self.judge_instructions or self.explanation).split())
        return (question, self.sees_reference, self.sees_context, self.sees_steps, self.higher_is_better)

    @property
    def grades(self) -> tuple[Value, ...]:
        """Every value that agreement counts, in order. Empty for text and for scales without a step."""
        if self.type == "boolean":
            return (False, True)
        if self.type == "pairwise":
            return PAIRWISE_VALUES
        if self.step:
            count = round((self.max - self.min) / self.step) + 1
            return tuple(round(self.min + index * self.step, 9) for index in range(count))
        return self.categories

    def grade(self, value: Value) -> int:
        """Find the place of a value in `grades`. A value between steps is rounded half up."""
        if self.step:
            return math.floor((float(value) - self.min) / self.step + 0.5 + 1e-9)
        return self.grades.index(value)

    def show(self, value: Value | None) -> str:
        """Word a value as people read it. True is a pass only where true is good."""
        if value is None:
            return ""
        if isinstance(value, bool):
            if self.higher_is_better:
                return "pass" if value else "fail"
            return "yes" if value else "no"
        return value if isinstance(value, str) else f"{value:g}"

    def number(self, value: Value) -> float | None:
        """Give what is averaged: the number itself, 1 for true, 1 for a good category. Else None."""
        if self.type in ("numeric", "boolean"):
            return float(value)
        return float(value in self.good) if self.good else None

    def bucket(self, value: Value) -> str:
        """Name the bar of a histogram that holds a value: its label, its grade, or the start of its tenth."""
        if self.type == "boolean":
            return "true" if value else "false"
        if self.type != "numeric":
            return "" if self.type == "text" else str(value)
        if self.step:
            return self.show(self.min + self.grade(value) * self.step)
        tenth = min(math.floor((float(value) - self.min) / (self.max - self.min) * 10 + 1e-9), 9)
        return self.show(round(self.min + tenth * (self.max - self.min) / 10, 9))

    @property
    def has_direction(self) -> bool:
        return self.type in ("numeric", "boolean") or bool(self.good)

    def goodness(self, number: float) -> float:
        """Put a `number` on the scale from 0 (worst) to 1 (best)."""
        share = (number - self.min) / (self.max - self.min)
        return share if self.higher_is_better or self.good else 1 - share

    @property
    def worst_number(self) -> float:
        return min(self.min, self.max, key=self.goodness)

    def missing_field(self, item: Item) -> str | None:
        """Name the first field that the metric needs and the item lacks. An empty answer is an answer.

        A conversation's metric is given the whole conversation.
        """
        only_calls_tools = self.sees_steps and self.type != "pairwise" and item.steps and not item.bot_error
        if item.output is None and self.scope == "turn" and not only_calls_tools:
            return "output"
        if item.input == NO_QUESTION:
            return "input"
        if self.type == "pairwise" and item.output_b is None:
            return "output_b"
        if self.requires_reference and not (item.reference or "").strip():
            return "reference"
        if self.requires_context and not item.context_text.strip():
            return "context"
        if self.requires_steps and item.steps is None and not self._has_earlier_steps(item):
            return "steps"
        return None

    def _has_earlier_steps(self, item: Item) -> bool:
        return self.scope == "conversation" and any(isinstance(entry, Step) for entry in item.history)

    def skip_reason(self, item: Item) -> str | None:
        """Say why the item cannot be judged on this metric."""
        field = self.missing_field(item)
        return SKIP_REASONS[field] if field else None
