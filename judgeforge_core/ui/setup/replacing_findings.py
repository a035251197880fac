"""What a candidate's trial has shown, metric by metric."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.lab.replacing import findings, sentences
from judgeforge_core.services.lab.replacing.findings import Findings, WithPeople
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.ui.common import text


def show(trial: Trial, found: Findings) -> None:
    people, names = findings.with_people(trial), ProblemNames.of(datasets.by_id(trial.run.dataset_id))
    for each in found.metrics:
        with st.container(border=True):
            text.heading(names.name_for(each.metric))
            text.lead(sentences.lead(trial, each, people.get(each.metric.name)))
            text.say(
                wording.sentences(sentences.step(each), sentences.precision(each), sentences.agreement(trial, each))
            )
            text.note(sentences.left_out(trial, each))
            if each.metric.name in people:
                _with_people(people[each.metric.name])
            elif each.metric.spec.type != "text":
                text.note("No labelled item has a verdict from both, so this does not tell which judge is right.")
    text.lead(sentences.saving(trial, found))


def _with_people(people: WithPeople) -> None:
    text.table(
        [
            {
                "Judge": card.name,
                f"Agrees with {card.against}": wording.rate(card.accuracy),
                "Kappa": wording.figure(card.headline.value, card.headline.interval),
            }
            for card in (people.old, people.new)
        ]
    )
    kappa = people.compared.kappa
    known = kappa and kappa.value is not None
    difference = f"Kappa differs by {wording.figure(kappa.value, kappa.interval)}." if kappa and known else None
    text.say(wording.sentences(people.compared.conclusion, difference))
    text.how_we_know(wording.basis(people.compared.basis))
