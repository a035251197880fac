"""Weekly rounds of discovery, for the datasets where someone has switched them on."""

from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance
from judgeforge_core.domain.errors import ConflictError, InputError, UnavailableError, UserError
from judgeforge_core.services import access, links
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.services.monitoring.problems import discovery
from judgeforge_core.services.monitoring.problems.sentences import discovery as sentences
from judgeforge_core.store import alerts, rounds
from judgeforge_core.store.postgres import db


def of_dataset(dataset: Dataset) -> Allowance | None:
    return rounds.schedules().get(dataset.id)


@access.needs("edit")
def switch_on(dataset: Dataset, allowed: Allowance) -> None:
    """The first round starts at the next upkeep, on the last full week."""
    if dataset.simulated:
        raise InputError(f"'{dataset.name}' is simulated, so nothing is spent on it by a schedule.")
    discovery.model(allowed)
    with db.transaction():
        if of_dataset(dataset) != allowed:
            rounds.set_schedule(dataset.id, allowed)
            access.log("edit", "Scheduled weekly discovery", dataset.name)


@access.needs("edit")
def switch_off(dataset: Dataset) -> None:
    with db.transaction():
        if of_dataset(dataset):
            rounds.remove_schedule(dataset.id)
            access.log("edit", "Switched weekly discovery off", dataset.name)


def start_due() -> None:
    """Start each dataset's round on the last full week, once. One that cannot start is tried again all week."""
    monday = weekly.last_full_week().first
    for dataset_id, allowed in rounds.schedules().items():
        dataset = datasets.by_id(dataset_id)
        rounds.end_abandoned(dataset_id)
        if made := rounds.of_week(dataset_id, monday):
            if made.has_failed:
                _alert(dataset, monday, f"round {made.id}", sentences.BROKE_OFF)
            continue
        try:
            discovery.start(dataset, allowed, "", in_worker=True, monday=monday)
        except ConflictError:
            continue  # someone's own round is running
        except UnavailableError:
            raise
        except UserError as error:
            _alert(dataset, monday, "start", str(error))


def _alert(dataset: Dataset, monday: date, step: str, reason: str) -> None:
    link = links.url("problems", dataset=dataset.name, view=sentences.VIEW)
    alerts.add(f"discovery:{dataset.id}:{monday}:{step}", dataset.id, sentences.weekly_failed(dataset), reason, link)
