"""An incident, and a rise of errors, as the Drift page shows them."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.ui.common import text


def show(dataset: Dataset, incident: Incident) -> None:
    text.say(incident.what)


def show_rise(dataset: Dataset, rise: Rise) -> None:
    text.say(rise.what)
