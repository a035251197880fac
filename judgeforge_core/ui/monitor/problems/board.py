"""The list of a bot's problems, the largest first."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services.monitoring.problems import standings
from judgeforge_core.services.monitoring.problems.sentences import board as sentences
from judgeforge_core.ui.common import text


def show(dataset: Dataset) -> None:
    for each in standings.of_dataset(dataset):
        text.lead(each.problem.name)
        text.say(sentences.share(each.size))
