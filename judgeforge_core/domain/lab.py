"""The content of a lab.yaml."""

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.specs import Strict


class Lab(Strict):
    metrics: tuple[Metric, ...] = ()
    rubrics: tuple[Rubric, ...] = ()
    judges: tuple[Judge, ...] = ()
    juries: tuple[Jury, ...] = ()
    monitors: tuple[Monitor, ...] = ()
