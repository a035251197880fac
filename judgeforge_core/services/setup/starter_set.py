"""Store the built-in metrics, rubrics and judges. Each part is stored once, so users' edits and archiving last."""

from judgeforge_core.domain import version_labels
from judgeforge_core.domain.lab import LabFile
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.files.lab_yaml import read_lab
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import PACKAGE
from judgeforge_core.store import definitions as stored

_AGENT_RUBRICS = ("agent", "conversation")


def starter() -> LabFile:
    """Read the built-in metrics, rubrics and judges."""
    return read_lab((PACKAGE / "builtin" / "starter.yaml").read_bytes())


def add_all() -> None:
    lab = starter()
    for spec in (*lab.metrics, *lab.rubrics, *lab.judges):
        definitions.save_alone(spec, label=version_labels.STARTER)


def add_agent_rubrics() -> None:
    """Give an earlier installation these rubrics and their metrics, where the names are free.

    A rubric is left out if a metric's name is taken, since it would weigh the user's metric as if it were ours.
    """
    lab = starter()
    metrics = {metric.name: metric for metric in lab.metrics}
    for rubric in (each for each in lab.rubrics if each.name in _AGENT_RUBRICS):
        free = [metrics[entry.metric] for entry in rubric.metrics if not stored.find(Metric, entry.metric)]
        for metric in free:
            definitions.save_alone(metric, label=version_labels.STARTER)
        if len(free) == len(rubric.metrics) and not stored.find(Rubric, rubric.name):
            definitions.save_alone(rubric, label=version_labels.STARTER)
