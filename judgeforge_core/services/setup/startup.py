"""What every process does before it works: migrate, seed, and read the judge from the environment."""

from judgeforge_core.domain import version_labels
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.domain.judges import RULE_FIELDS, Judge
from judgeforge_core.services.setup import definitions, starter_set, upgrades
from judgeforge_core.settings import environment
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db, migrations

ENVIRONMENT_JUDGE = "default"
_SEEDED = "seed/starter"


@acting_as(SYSTEM)  # the versions that it makes are JudgeForge's own, whoever's command started it
def prepare(*, environment_judge: bool = True) -> None:
    """Migrate, seed and upgrade the database, and follow the judge that the environment names."""
    migrations.migrate()
    if _SEEDED not in migrations.applied():
        _seed()
    upgrades.finish()
    if environment_judge:
        _follow_environment()


def judge_of_environment(name: str, model: str) -> Judge:
    base_url = environment().get("JUDGE_API_BASE", "https://api.openai.com/v1")
    try:
        return Judge.parse(name=name, provider="openai-compatible", base_url=base_url, model=model)
    except InputError as error:
        raise SetupError(f"JUDGE_API_BASE and JUDGE_MODEL do not define a judge: {error}.") from None


def _seed() -> None:
    """Once, so that what users edit or archive stays as they left it."""
    with db.transaction():
        if migrations.mark(_SEEDED):
            starter_set.add_all()


def _follow_environment() -> None:
    """The judge follows a change of the variables. Edits on the Judges page last until then."""
    model = environment().get("JUDGE_MODEL")
    if not model:
        return
    wanted = judge_of_environment(ENVIRONMENT_JUDGE, model)
    current = stored.find(Judge, ENVIRONMENT_JUDGE)
    if current:
        followed = [v.spec for v in stored.history(current) if v.cause == "environment"] or [current.spec]
        if (followed[-1].base_url, followed[-1].model) == (wanted.base_url, wanted.model):
            return
        no_rule = {field: getattr(wanted, field) for field in RULE_FIELDS.get(current.spec.provider, ())}
        wanted = current.spec.changed(provider=wanted.provider, base_url=wanted.base_url, model=model, **no_rule)
    definitions.save(wanted, label=version_labels.FROM_ENVIRONMENT)
