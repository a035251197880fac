"""Which jury to use, how its members relate, and why a judge is not among them, in words."""

from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.stats.alpha import Alpha
from judgeforge_core.stats.jury_options import Option

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.jury_choice import Choice

_METHODS = {"single": "{} alone", "vote": "a vote of {}", "calibrated": "a calibrated {}"}


def option_name(choice: "Choice", option: Option) -> str:
    names = choice.names(option)
    who = f"all {len(names)}" if 3 < len(names) == len(choice.members) else ", ".join(names)
    return _METHODS[option.method].format(f"jury of {who}" if option.method == "calibrated" and len(names) > 1 else who)


def what_to_use(choice: "Choice") -> str:
    chosen = choice.options.recommended_option
    return f"Use {option_name(choice, chosen)}:" if chosen else ""


def recommendation(choice: "Choice") -> str:
    options, chosen = choice.options, choice.options.recommended_option
    if not chosen:
        return options.undefined or "There are too few labels to compare."
    figure = wording.figure(chosen.kappa.value, chosen.kappa.interval)
    if not any(option.kappa.interval and option.kappa.interval[0] > 0 for option in options.options):
        return (
            f"No judge or jury is shown to do better than guessing; {option_name(choice, chosen)} has a "
            f"cross-validated kappa of {figure}. Label more items, or try other judges."
        )
    single, vote = (wording.figure(option.kappa.value) for option in (options.best_single, options.vote))
    others = f"Picking one judge by its labels reaches {single} on new items, and a plain vote of all {vote}."
    advice = (
        f"{what_to_use(choice)} it is the cheapest judge or vote that is not measurably worse than the "
        f"best, with a cross-validated kappa of {figure}."
    )
    return f"{advice} {others}" if len(choice.members) > 1 else advice


def tendency(metric: Metric, direction: str) -> str:
    up, down = ("more lenient", "harsher") if metric.higher_is_better else ("harsher", "more lenient")
    return {"higher": up, "lower": down, "noisier": "noisier"}[direction]


def breaks_out(name: str, way: str, together: Alpha, without: Alpha) -> str:
    return (
        f"{name} keeps breaking out: it is {way} than the others. With it the judges reach {_alpha(together)}, "
        f"and without it {wording.figure(without.value)}. Only labels can tell who is right."
    )


def nobody_breaks_out(finding: str | None, together: Alpha) -> str:
    alike = _alpha(together)
    if finding == "scatter":
        return f"No one judge stands out: they all scatter ({alike}). That points at the metric's wording."
    if finding == "agree":
        return f"The judges agree with each other ({alike}), and none keeps breaking out."
    return f"Inconclusive: too few items were judged by all to tell whether one breaks out ({alike})."


def _alpha(alpha: Alpha) -> str:
    return f"alpha {wording.figure(alpha.value, alpha.interval)} on {wording.count(alpha.n, 'item')}"


def left_out(name: str, why: str) -> str:
    return f"{name} is left out. {why}"


def too_few_shared(labelled: int) -> str:
    judged = wording.count(labelled, "labelled item")
    return f"It can be measured on {judged}, too few shared with the others. Run it on all."


def outdated_member(metric: str) -> str:
    return f"Its scores are from an earlier version of it or of {metric}. Run it again."


def no_score_counts(basis: Basis) -> str:
    return wording.sentences("None of its scores counts.", wording.left_out(basis))


def only_errors(items: int) -> str:
    return f"It failed on all {wording.count(items, 'item')}. The Queue page says why."


def not_asked_yet(run_id: int, paused_because: str | None) -> str:
    return f"It is paused. {paused_because}" if paused_because else f"Run {run_id} has yet to ask it."


def rename_or_replace() -> str:
    return f"Choose another name, or {doors.worded('add --replace', api='replace it', page='replace it')}."
