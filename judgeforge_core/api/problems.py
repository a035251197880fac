"""List a bot's problems, and do with them what the Problems page does."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query
from pydantic import Field

from judgeforge_core.api.common import MAX_PAGE, OfDataset
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.problems import Description, Problem, Status
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name
from judgeforge_core.schemas.problems import ProblemDetail, ProblemList
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.services.monitoring.problems import board

router = APIRouter(prefix="/problems", tags=["Problems"])
Id = Annotated[int, Path(ge=1, lt=2**62)]
Author = Annotated[str, Query(max_length=100, description="Who does it, for the problem's history.")]
ItemIds = Annotated[list[str], Field(min_length=1, max_length=MAX_PAGE)]


def _problem(problem_id: Id) -> Problem:
    return board.by_id(problem_id)


OfProblem = Annotated[Problem, Depends(_problem)]


class NewProblem(Description):
    tag: Name | None = Field(None, description="Answers whose notes have this tag belong to it.")


class ProblemChange(Strict):
    """A field that is left out stays as it is."""

    name: str | None = None
    definition: str | None = None
    owner: str | None = None
    status: Literal["open", "dismissed"] | None = Field(None, description="The other statuses follow from a fix.")


class NewComment(Strict):
    text: str


class Belonging(Strict):
    items: ItemIds
    belongs: bool | None = Field(True, description="False rules them out, and null takes a person's word back.")


class SplitOff(Description):
    items: ItemIds


@router.get("")
def list_problems(dataset: OfDataset, status: Status | None = None) -> ProblemList:
    return ProblemList.from_dataset(dataset, status)


@router.post("", status_code=201)
def create_problem(dataset: OfDataset, new: NewProblem, author: Author = "") -> ProblemDetail:
    return _detail(board.create(dataset, Description(**new.model_dump(exclude={"tag"})), author, tag=new.tag))


@router.get("/{problem_id}")
def get_problem(problem: OfProblem) -> ProblemDetail:
    """Of a problem that was merged, the one that it joined."""
    return _detail(problem)


@router.patch("/{problem_id}")
def change_problem(problem: OfProblem, change: ProblemChange, author: Author = "") -> ProblemDetail:
    board.edit(problem, problem.description.changed(**change.model_dump(exclude={"status"}, exclude_none=True)), author)
    if change.status == "dismissed":
        board.dismiss(problem, author)
    elif change.status == "open":
        board.reopen(problem, author)
    return _detail(problem)


@router.post("/{problem_id}/comments", status_code=201)
def add_comment(problem: OfProblem, comment: NewComment, author: Author = "") -> ProblemDetail:
    board.comment(problem, comment.text, author)
    return _detail(problem)


@router.delete("/{problem_id}/comments/{comment_id}")
def remove_comment(problem: OfProblem, comment_id: Id) -> ProblemDetail:
    board.remove_comment(problem, comment_id)
    return _detail(problem)


@router.post("/{problem_id}/examples")
def decide_examples(problem: OfProblem, decision: Belonging, author: Author = "") -> ProblemDetail:
    """Says which answers have the problem, and which do not."""
    board.decide(problem, _items(problem, decision.items), decision.belongs, author)
    return _detail(problem)


@router.post("/{problem_id}/examples/copy")
def copy_examples(problem: OfProblem, to: Name | None = None) -> Imported:
    """Into a golden set: the dataset's name with `-golden`, unless another is named."""
    return board.copy_examples(problem, to or board.golden_set_name(datasets.by_id(problem.dataset_id)))


@router.post("/{problem_id}/merge")
def merge_problem(
    problem: OfProblem, into: Annotated[int, Query(ge=1, lt=2**62)], author: Author = ""
) -> ProblemDetail:
    """Joins it to another problem."""
    board.merge(problem, board.by_id(into), author)
    return _detail(problem)


@router.delete("/{problem_id}/merge")
def unmerge_problem(problem: OfProblem, author: Author = "") -> ProblemDetail:
    """Takes a merge back."""
    board.unmerge(problem, author)
    return _detail(problem)


@router.post("/{problem_id}/split", status_code=201)
def split_problem(problem: OfProblem, new: SplitOff, author: Author = "") -> ProblemDetail:
    """Moves these examples to a new problem, and gives that."""
    described = Description(**new.model_dump(exclude={"items"}))
    return _detail(board.split(problem, described, _items(problem, new.items), author))


def _items(problem: Problem, names: list[str]) -> list[StoredItem]:
    dataset = datasets.by_id(problem.dataset_id)
    return [explorer.item(dataset, name) for name in dict.fromkeys(names)]


def _detail(problem: Problem) -> ProblemDetail:
    return ProblemDetail.from_id(datasets.by_id(problem.dataset_id), problem.id)
