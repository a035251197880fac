import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.values import expected
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import frame, text, urls

IDEAS = {
    "What is a judge, and why test it?": "A judge is a model that grades another model's answers. It is quick and "
    "cheap, and it can be wrong in ways that nobody notices. A golden run has it grade answers that people have "
    "graded too, and shows how often, and where, the two differ.",
    "What is kappa?": "If nine answers in ten are good, a judge that passes everything agrees with people 90% of the "
    "time and is useless. Kappa takes out the agreement that luck would give: that judge gets 0, and a perfect one 1. "
    "Under 0.4 is weak, and from about 0.6 a judge is usable. A judge can hardly be shown to agree with people better "
    "than they agree with each other.",
    "What do the brackets after a figure mean?": "A figure from a sample could have come out a little differently. "
    "The brackets hold the range in which the true figure lies 19 times in 20, and n is the number of answers behind "
    "it. Four times as many answers make the range half as wide.",
    "What is a jury, and is it better?": "Several judges grade each answer and their grades are combined. That helps "
    "when they make different mistakes. Models often make the same ones, and a jury can then be worse than its best "
    "member, at several times the cost. The Jury comparison page measures which case you are in.",
    "What is drift?": "A lasting change in a score. It can mean that your product changed, that the provider changed "
    "the judge's model, or that someone edited the metric. To tell them apart, a frozen set of answers, the anchors, "
    "is judged again every day. The anchors never change, so if their scores move, the judge did.",
    "What is the corrected rate?": "People label a small random sample of the traffic each week, the audit. That "
    "shows how far the judge leans to one side, and the judge's figure for all the traffic is corrected by that much. "
    "It is an estimate of what people would have said had they read everything.",
    "What is judged: an answer, or a conversation?": "A metric's scope says which. Most judge each answer. One with "
    "the scope of a conversation reads all the turns that share a session_id, once they have been quiet for a while, "
    "and gives them one score. If the conversation goes on, it is judged again, and only the latest score counts.",
    "What are steps?": "The tools that a bot called on its way to an answer, each with its arguments and its result. "
    "A metric that needs the steps shows them to the judge beside the tools that were offered, and skips an item "
    "that was sent without them.",
    "What is a judge error?": "The judge timed out, refused, or gave nothing readable. That says nothing about the "
    "answer, so it never counts as a score, good or bad. Judge errors are counted beside every figure.",
    "Why a dev and a test side?": "A prompt that is adjusted until it fits some examples will look better on them "
    "than it is. So labelled items are divided: prompts are tuned on the dev side, and the test side is kept back for "
    "an honest figure.",
}

frame.open_page("FAQ", "What the figures mean, in plain words.")
ideas, metrics = st.columns(2, gap="large")
with ideas:
    text.heading("The ideas")
    for question, answer in IDEAS.items():
        st.expander(question).markdown(answer)
with metrics:
    text.heading("Your metrics")
    for metric in (each.spec for each in definitions.listing(Metric)):
        with st.container(gap=None):
            text.lead(f"What does {metric.name} measure?")
            st.text(metric.explanation or metric.judge_instructions or "Nobody has explained it yet.")
            facts = [f"Its value is {expected(metric)}."]
            if metric.has_direction:
                facts.append(f"Shown as: {wording.measure(metric)}.")
            if metric.scope == "conversation":
                facts.append("It judges each conversation as a whole.")
            needed = {
                "the reference": metric.requires_reference,
                "the context": metric.requires_context,
                "the bot's steps": metric.requires_steps,
            }
            if needs := [part for part, is_needed in needed.items() if is_needed]:
                facts.append(f"It needs {wording.listed(needs)}.")
            text.note(" ".join(facts))
    urls.link("metrics", "Edit these explanations")
