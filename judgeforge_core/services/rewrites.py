"""What the judge-mcp tools need: a judge named by its model, golden sets of corrections, and runs on them."""

import hashlib
import io
from pathlib import Path

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, SetupError, TooLargeError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import MCP_PREFIX, Judge
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.files.tables import open_table
from judgeforge_core.judging.prefilter import prefilter
from judgeforge_core.services import (
    datasets,
    definitions,
    explorer,
    imports,
    ingest,
    judges,
    results,
    runs,
    startup,
)
from judgeforge_core.services.catalog import Catalog
from judgeforge_core.settings import PACKAGE, environment
from judgeforge_core.store import db

CORRECTION = "correction"
LANGUAGES = {"ko": "Korean", "en": "English", "de": "German"}
SCRATCH = "mcp-items"
MAX_GOLDEN_MB = 20
NO_MODEL = "No model is set. Set JUDGE_MODEL (with JUDGE_API_BASE and JUDGE_API_KEY) in the MCP server's environment."


def judge_for(model: str, *, output_mode: str | None = None) -> Versioned[Judge]:
    """A judge of the lab by that name; else that model, or JUDGE_MODEL, at JUDGE_API_BASE."""
    catalog = Catalog()
    model = model.strip()
    if model != environment().get("JUDGE_MODEL") and (own := catalog.find(Judge, model)) and own.spec.makes_calls:
        return _ready(own)
    model = model or environment().get("JUDGE_MODEL", "")
    if not model:
        raise SetupError(NO_MODEL)
    spec = startup.judge_of_environment((MCP_PREFIX + model)[:100], model)
    before = catalog.find(Judge, spec.name)
    if before and before.spec.base_url == spec.base_url:
        spec = before.spec.changed(model=model)
    if problem := judges.connect(spec).problem:
        raise SetupError(f"JUDGE_API_KEY is not set, and {spec.base_url} needs a key. {problem}")
    return definitions.save(spec.changed(output_mode=output_mode or spec.output_mode)).stored


def golden_set(path: str) -> Dataset:
    """A built-in set for '' or a language's code; else a JSON Lines file, stored under a name made of its content."""
    language = path.strip().removeprefix("builtin:") or "ko"
    if language in LANGUAGES:
        data = (PACKAGE / "builtin" / f"corrections_{language}.jsonl").read_bytes()
        name, about = (
            f"corrections-{language}",
            f"24 {LANGUAGES[language]} corrections, written and labelled by a model.",
        )
    else:
        data = _read(Path(path).expanduser())
        name, about = f"{Path(path).stem[:80]}-{hashlib.sha256(data).hexdigest()[:8]}", ""
    table = open_table(io.BytesIO(data), "golden.jsonl")
    known = [rule.bucket for rule in Catalog().get(Rubric, CORRECTION).spec.buckets]
    mapping = {"id": "id", "input": "original", "output": "revised"}
    for row in table.rows():
        if lacking := [key for key in (*mapping.values(), "label") if row.cells.get(key) is None]:
            raise InputError(
                f"The golden set's {row.place} lacks {', '.join(lacking)}. Each line needs id, original, revised and label."
            )
        if row.cells["label"] not in known:
            raise InputError(f"The label on the golden set's {row.place} must be one of {', '.join(known)}.")
    mapping |= dict.fromkeys(Item.model_fields.keys() - {*mapping, "metadata"}, "")
    with db.transaction():
        dataset = datasets.ensure(name, "golden", about)
        imports.import_items(table, dataset.name, mapping=mapping)
    return dataset


def start_golden(dataset: Dataset, versions: list[Versioned[Judge]], limit: int) -> Run:
    plan = Catalog().plan([judge.name for judge in versions], rubric=CORRECTION)
    return runs.launch(dataset, plan, Selection(limit=limit or None), wake=False)


def start_item(item: Item, rubric: str, model: str = "") -> Run:
    """Stores the item with the others that came over MCP. One that the pre-filter answers needs no model."""
    catalog = Catalog()
    weighed = catalog.get(Rubric, rubric)
    metrics = catalog.metrics_of(weighed.spec)
    needs_model = not all(prefilter(item, metric.spec) for metric in metrics)
    judge = (
        judge_for(model) if needs_model else definitions.save(Judge(name="pre-filter", provider="exact-match")).stored
    )
    name = item.digest().hex()[:16]
    with db.transaction():
        dataset = datasets.ensure(SCRATCH, "file", "Single items that were scored over MCP.")
        ingest.store(dataset, [item.model_copy(update={"id": name})], monitored=False)
    return runs.launch(
        dataset,
        Plan(metrics, (judge,), weighed),
        Selection(item_ids=(explorer.item(dataset, name).id,)),
        wake=False,
    )


def refused_the_schema(run: Run) -> bool:
    """Whether a server took none of the run's calls, as one that cannot force JSON does."""
    called = [s for each in results.of_run(run).items for s in each.scores.values() if s.mark != "prefiltered"]
    mine = all(judge.name.startswith(MCP_PREFIX) and judge.spec.output_mode == "schema" for judge in run.plan.judges)
    return mine and bool(called) and all(score.failure == "rejected" for score in called)


def _ready(judge: Versioned[Judge]) -> Versioned[Judge]:
    if (problem := judges.connection(judge).problem) and not runs.workers_alive():
        raise SetupError(problem)
    return judge


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(
                f"There is no file {path}. Give the full path of a JSON Lines file, or one of {', '.join(LANGUAGES)}."
            )
        if path.stat().st_size > MAX_GOLDEN_MB * 2**20:
            raise TooLargeError(
                f"A golden file may have at most {MAX_GOLDEN_MB} MB. Import a larger one with `judgeforge import`."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
