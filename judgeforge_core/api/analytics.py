"""The figures that the pages and commands show."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response

from judgeforge_core.api.common import OfDataset, Selected
from judgeforge_core.domain.authors import present_author
from judgeforge_core.domain.cascades import MAX_DISAGREEMENT
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import Report
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.agreement import AgreementResult
from judgeforge_core.schemas.cascades import CascadeResult, Certificates
from judgeforge_core.schemas.corrected import CorrectedRates
from judgeforge_core.schemas.drift import DriftResult
from judgeforge_core.schemas.juries import JuryResult
from judgeforge_core.schemas.monitoring import AddedReleaseNote, BotOverview
from judgeforge_core.schemas.run_results import RunScorecard
from judgeforge_core.services.analysis import agreement, cascade_states, cascade_study, comparison, jury_choice
from judgeforge_core.services.analysis.comparison_summary import ComparisonSummary, summarise
from judgeforge_core.services.catalog import datasets, lookup, meanings
from judgeforge_core.services.catalog.meanings import Confirmation
from judgeforge_core.services.monitoring import drift, markers, overview, weekly
from judgeforge_core.services.review import corrected
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.settings import today

router = APIRouter(prefix="/analytics", tags=["Analytics"])
Days = Annotated[int, Query(ge=1, le=3660)]


class NewReleaseNote(Strict):
    text: str
    day: date | None = None


@router.get("/overview")
def get_overview(dataset: OfDataset, days: Days = 7, segment: str = "", judge: str | None = None) -> BotOverview:
    """Each metric over the last `days`, against as many before. A segment is written KEY=VALUE."""
    return BotOverview.from_overview(overview.summarise(dataset, Period.ending(today(), days), segment, judge))


@router.get("/runs/{run_id}")
def get_run_scorecard(run_id: int) -> RunScorecard:
    """A run's levels and totals, and its agreement with any labels."""
    return RunScorecard.from_run(runs.get(run_id))


@router.get("/agreement")
def get_agreement(dataset: OfDataset, metric: str, selection: Selected, against: str | None = None) -> AgreementResult:
    """How far each judge agrees with people."""
    return AgreementResult.from_agreement(agreement.measure(dataset, lookup.stored(Metric, metric), selection, against))


@router.get("/jury")
def get_jury(dataset: OfDataset, metric: str, selection: Selected, against: str | None = None) -> JuryResult:
    """Whether a jury beats the best single judge."""
    return JuryResult.from_choice(jury_choice.compare(dataset, lookup.stored(Metric, metric), selection, (), against))


@router.get("/cascade")
def get_cascade(
    dataset: OfDataset,
    metric: str,
    final: str,
    selection: Selected,
    judge: Annotated[list[str] | None, Query()] = None,
    max_disagreement: float = MAX_DISAGREEMENT,
    against: str | None = None,
) -> CascadeResult:
    """How much of the `final` judge's work cheaper ones can take over. `judge` names those."""
    found = cascade_study.study(
        dataset,
        lookup.stored(Metric, metric),
        final,
        judge or (),
        max_disagreement=max_disagreement,
        against=against,
        selection=selection,
    )
    return CascadeResult.from_study(found)


@router.get("/certificates")
def get_certificates(dataset: OfDataset) -> Certificates:
    """How the cascades of the dataset's monitors stand."""
    found = {monitor.spec.title: cascade_states.of_monitor(monitor) for monitor in monitors.listing(dataset)}
    return Certificates(monitors={title: states for title, states in found.items() if states})


@router.get("/compare")
def get_comparison(
    dataset: OfDataset, metric: str, a: str, b: str, selection: Selected, against: str | None = None
) -> ComparisonSummary:
    """Is judge `b` more often right than judge `a`, on the same items?"""
    return summarise(comparison.compare(dataset, lookup.stored(Metric, metric), a, b, selection, against))


@router.get("/estimate")
def get_corrected_rate(dataset: OfDataset, metric: str | None = None, judge: str | None = None) -> CorrectedRates:
    """What people would have said of all the traffic, from the audit labels."""
    return CorrectedRates.from_corrected(corrected.estimate_rates(dataset, metric=metric, judge=judge))


@router.post("/same-meaning")
def confirm_meaning(metric: str, version: int | None = None) -> Confirmation:
    """Confirms that an earlier wording asks the same, so that its audit labels correct the rate again."""
    return meanings.set_same(lookup.Catalog().get(Metric, metric), version, same=True)


@router.delete("/same-meaning")
def take_back_meaning(metric: str, version: int | None = None) -> Confirmation:
    """Withdraws that confirmation."""
    return meanings.set_same(lookup.Catalog().get(Metric, metric), version, same=False)


@router.get("/drift")
def get_drift(
    dataset: OfDataset, metric: str | None = None, judge: str | None = None, anchors: str | None = None
) -> DriftResult:
    """Lasting changes in the scores, each with its cause."""
    return DriftResult.from_survey(drift.survey(dataset, metric, judge, datasets.get(anchors) if anchors else None))


@router.post("/release-notes", status_code=201)
def add_release_note(dataset: OfDataset, note: NewReleaseNote) -> AddedReleaseNote:
    """Marks the drift charts. Call it from your deployment."""
    day = note.day or today()
    markers.add_release_note(dataset, day, note.text)
    return AddedReleaseNote(day=day, author=present_author())


@router.get("/report", response_model=Report, responses={200: {"content": {"text/html": {}, "text/plain": {}}}})
def get_report(
    week: date | None = None, dataset: str | None = None, format: Literal["json", "html", "markdown"] = "json"
) -> Response:
    """Of the week that holds this day; the last full week by default."""
    report = weekly.of_week(week or weekly.last_full_week().first, datasets.get(dataset) if dataset else None)
    if format == "json":
        return JSONResponse(report.model_dump(mode="json"))
    return (HTMLResponse if format == "html" else PlainTextResponse)(weekly.as_document(report, format))
