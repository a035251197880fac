"""The result of a judge's health check."""

from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.lab.health import Probe


class JudgeHealth(Schema):
    probes: list[Probe]
    failed: int
