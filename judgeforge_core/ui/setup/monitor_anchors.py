"""What a monitor's anchors cost, and their switch."""

from judgeforge_core import wording
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import anchors
from judgeforge_core.services.runs import monitors
from judgeforge_core.ui.common import controls, text


def source(spec: Monitor) -> str:
    if not spec.anchors:
        return "It has no anchors, so a change will have no cause."
    if not datasets.find(spec.anchors):
        return (
            f"Its anchors were deleted with {spec.anchors}, so a change will have no cause. Edit it to choose others."
        )
    return f"Anchors: {spec.anchor_count} from {spec.anchors}."


def show(monitor: StoredMonitor) -> None:
    if not (check := anchors.daily_check(monitor)):
        return
    said = [
        "Anchors are judged again each day, within the budget, to tell a change of the judge from one of the bot.",
        f"Each day: {wording.expected_cost(check.cost)}",
    ]
    if check.cut_by_budget:
        said.append("More would take over half of the budget.")
    elif check.cost.items < monitor.spec.anchor_count:
        said.append(f"That grows with new items, up to {monitor.spec.anchor_count:,}.")
    if check.resting:
        said.append(f"They rest until the next item, since none came for {anchors.REST_AFTER_DAYS} days.")
    text.note(" ".join(said))
    if controls.button(
        "Switch anchors off", key=f"anchors off:{monitor.id}", help="Edit the monitor to switch them on."
    ):
        monitors.switch_anchors_off(monitor)
        text.done("The anchors are switched off.")
