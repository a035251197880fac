"""The steps of an upgrade that SQL cannot do. Each runs once, also on a restored backup."""

from judgeforge_core.domain import version_labels
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.judges import CODE_PROVIDERS, MATCHING_RULES, Judge
from judgeforge_core.services.setup import definitions, rearranging, starter_set
from judgeforge_core.store import accents, monitors, people
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db, migrations


@acting_as(SYSTEM)  # whoever restores a backup is not the author of the versions that this adds
def finish() -> None:
    steps = {
        f"upgrade/matching-rules-{MATCHING_RULES}": _renew_code_judges,
        "upgrade/turns": rearranging.rearrange_all,
        "upgrade/agent-rubrics": starter_set.add_agent_rubrics,
        "upgrade/reviewer-names": people.correct_keys,
        "upgrade/accents": accents.index_again,
    }
    done = migrations.applied()
    for name, step in steps.items():
        if name in done:
            continue
        with db.transaction():
            db.lock("definitions")
            if migrations.mark(name):
                step()


def _renew_code_judges() -> None:
    """Their verdicts change with the rules, so each gets a new version, which the charts mark."""
    for judge in stored.current(Judge, archived=True):
        if judge.spec.provider in CODE_PROVIDERS and judge.schema_version < MATCHING_RULES:
            renewed = stored.add_version(judge.spec, MATCHING_RULES, version_labels.NEW_RULES)
            stored.set_archived(judge.id, judge.archived)
            _repin(judge.version_id, renewed.version_id)
    definitions.renew_juries()


def _repin(old: int, new: int) -> None:
    """The earlier rules are gone, so a pinned monitor cannot keep them."""
    for monitor in monitors.every():
        if monitor.pins and old in (pinned := monitor.pins["judge_version_ids"]):
            judges = [new if each == old else each for each in pinned]
            monitors.set_pins(monitor.id, monitor.pins | {"judge_version_ids": judges})
