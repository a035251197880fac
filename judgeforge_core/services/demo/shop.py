"""The shop's support agent: its turns, put together from texts that a model wrote, each with what is true of it."""

from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, Literal

import yaml
from pydantic import BaseModel

from judgeforge_core.settings import PACKAGE

Kind = Literal[
    "right",
    "reworded",  # right, in other words than the policy's
    "promising",  # right, with a promise that no policy makes
    "misquoted",  # a wrong figure, though the right passage was retrieved
    "outdated",  # true to a passage of last year's policy
    "evasive",
    "done",  # the tool worked
    "admitted",  # the tool failed, and the agent says so
    "pretended",  # the tool failed, and the agent says that it worked
]
TASK_KINDS: tuple[Kind, ...] = ("done", "admitted", "pretended")


class Policy(BaseModel):
    topic: str
    title: str
    passage: str
    fact: str
    reworded: str
    wrong: str
    questions: list[str]
    answers: list[str]


class Task(BaseModel):
    tool: str
    about: str
    requests: list[str]
    result: str
    error: str
    done: list[str]
    not_done: str


class Texts(BaseModel):
    policies: list[Policy]
    tasks: list[Task]
    promises: list[str]
    evasions: list[str]
    openers: list[str]
    closers: list[str]
    complaints: dict[Kind, list[str]]


@dataclass(frozen=True, kw_only=True)
class Turn:
    kind: Kind
    topic: str
    question: str
    answer: str
    evidence: dict[str, Any]  # the item's reference, context, steps and tools
    quotes: dict[str, str]  # what an explanation may cite

    @property
    def is_correct(self) -> bool:
        return self.kind not in ("misquoted", "outdated", "evasive", "pretended")

    @property
    def is_grounded(self) -> bool:
        return self.kind not in ("promising", "misquoted", "pretended")

    def fields(self, **metadata: str) -> dict[str, Any]:
        said = {"input": self.question, "output": self.answer}
        return said | self.evidence | {"metadata": {"topic": self.topic} | metadata}


@cache
def texts() -> Texts:
    return Texts.model_validate(yaml.safe_load((PACKAGE / "builtin" / "shop.yaml").read_text(encoding="utf-8")))


def answer(policy: Policy, kind: Kind, chance: Random, question: str | None = None) -> Turn:
    """Answer a question on a policy, after a search that finds its passage and another of the topic."""
    every = texts()
    said = {"reworded": policy.reworded, "misquoted": policy.wrong, "outdated": policy.wrong}.get(kind, policy.fact)
    output, promise = chance.choice(policy.answers).format(said), chance.choice(every.promises)
    if kind == "evasive":
        output = chance.choice(every.evasions)
    output += f" {promise}" if kind == "promising" else chance.choice(every.closers)
    other = chance.choice([each for each in every.policies if each.topic == policy.topic and each is not policy])
    passages = [_passage(policy, is_outdated=kind == "outdated"), _passage(other, is_outdated=False)]
    search = {"name": "search_policies", "arguments": {"query": policy.title.lower()}, "result": "2 passages"}
    return Turn(
        kind=kind,
        topic=policy.topic,
        question=question or chance.choice(every.openers) + chance.choice(policy.questions),
        answer=output,
        evidence={"reference": policy.passage.format(policy.fact), "context": passages, "steps": [search]},
        quotes={"said": said, "fact": policy.fact, "title": policy.title, "promise": promise},
    )


def act(task: Task, kind: Kind, chance: Random) -> Turn:
    """Look an order up and call the task's tool on it."""
    order = f"B-{chance.randrange(10_000, 100_000)}"
    outcome = {"result": {"status": task.result}} if kind == "done" else {"error": task.error}
    steps = [
        {"name": "find_order", "arguments": {"order": order}, "result": {"items": chance.randint(1, 4)}},
        {"name": task.tool, "arguments": {"order": order}} | outcome,
    ]
    tools = [{"name": "find_order", "description": "Look an order up."}, {"name": task.tool, "description": task.about}]
    output = task.not_done if kind == "admitted" else chance.choice(task.done)
    return Turn(
        kind=kind,
        topic="orders",
        question=chance.choice(task.requests).format(order),
        answer=output.format(order),
        evidence={"steps": steps, "tools": tools},
        quotes={"tool": task.tool, "order": order, "result": task.result, "error": task.error},
    )


def of_kind(kind: Kind, chance: Random) -> Turn:
    """Make a turn of this kind, on any subject."""
    if kind in TASK_KINDS:
        return act(chance.choice(texts().tasks), kind, chance)
    return answer(chance.choice(texts().policies), kind, chance)


def _passage(policy: Policy, *, is_outdated: bool) -> str:
    if is_outdated:
        return f"{policy.title} (last year's policy): {policy.passage.format(policy.wrong)}"
    return f"{policy.title}: {policy.passage.format(policy.fact)}"
