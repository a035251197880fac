"""Store a version of a bot and judge it in one step, and give scores as whole tables."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from judgeforge_core.api.common import OfDataset
from judgeforge_core.api.files import FILE_BODY, Uploaded
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import assignments
from judgeforge_core.schemas.base import Schema
from judgeforge_core.schemas.runs import RunStatus
from judgeforge_core.services.analysis import score_tables
from judgeforge_core.services.analysis.score_tables import ScoreTable
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import evaluations, imports, task_answers
from judgeforge_core.services.data.evaluations import Evaluation, Source
from judgeforge_core.services.runs import runs

router = APIRouter(tags=["Evaluations"])


class Questions(Schema):
    questions: list[Item]


class Answer(Strict):
    question: Item
    returned: Any = Field(None, description="The output, or an object with `output`, `context` and `steps`.")
    error: str | None = Field(None, description="Why the bot gave no answer.")


class Answers(Strict):
    answers: list[Answer] = Field(min_length=1)


def _evaluation(
    dataset: Annotated[str, Query(description="Made on first use.")],
    judge: Annotated[str, Query(description="A judge or a jury.")],
    metric: Annotated[list[str] | None, Query(max_length=50)] = None,
    rubric: str | None = None,
    replace: Annotated[bool, Query(description="Let it replace answers that have labels.")] = False,
    fresh: Annotated[bool, Query(description="Do not reuse stored verdicts.")] = False,
    wake: Annotated[bool, Query(description="False for a caller that judges the run in its own process.")] = True,
) -> Evaluation:
    plan = Catalog().plan([judge], rubric=rubric, metrics=metric or ())
    return Evaluation(dataset=dataset, plan=plan, replace_labelled=replace, fresh=fresh, wake=wake)


def _source(
    table: Uploaded,
    mapped: Annotated[list[str] | None, Query(alias="map", description="Which is which, as FIELD=COLUMN.")] = None,
    label: Annotated[list[str] | None, Query(description="A column of human labels, as COLUMN=METRIC.")] = None,
) -> Source:
    return Source(table, assignments("map", mapped), imports.label_columns("label", label))


Wanted = Annotated[Evaluation, Depends(_evaluation)]
Rows = Annotated[Source, Depends(_source)]


@router.post("/evaluations", status_code=202, openapi_extra=FILE_BODY)
def evaluate_file(wanted: Wanted, source: Rows) -> RunStatus:
    """Stores the file's rows, and starts a run of exactly those. All or nothing."""
    return RunStatus.from_status(runs.status(evaluations.of_file(wanted, source)))


@router.post("/evaluations/questions", openapi_extra=FILE_BODY)
def read_questions(wanted: Wanted, source: Rows) -> Questions:
    """The file's rows without their answers and labels, once it is clear that they can be judged. Stores nothing."""
    return Questions(questions=evaluations.questions(wanted, source))


@router.post("/evaluations/answers", status_code=202)
def evaluate_answers(wanted: Wanted, given: Answers) -> RunStatus:
    """Stores a bot's answers to those questions, and starts a run of exactly those."""
    items = [task_answers.answered(each.question, each.returned, each.error) for each in given.answers]
    return RunStatus.from_status(runs.status(evaluations.of_items(wanted, items)))


@router.get("/score-table")
def get_current_scores(dataset: OfDataset) -> ScoreTable:
    """All the scores of the answers that the dataset has now, by column."""
    return score_tables.of_dataset(dataset)


@router.get("/runs/{run_id}/score-table")
def get_run_scores(run_id: int) -> ScoreTable:
    """All the scores of the run's judges, or of its jury, by column."""
    return score_tables.of_run(runs.get(run_id))
