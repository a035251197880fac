"""Judge a bot's answers from a notebook or a test: `connect().evaluate(...).check(...)`."""

from judgeforge.errors import JudgeForgeError
from judgeforge.lab import Lab, connect, evaluate
from judgeforge.reports import Diff, Report
from judgeforge.results import Result, check

__all__ = ["Diff", "JudgeForgeError", "Lab", "Report", "Result", "check", "connect", "evaluate"]
