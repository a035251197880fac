"""Look up how a dataset is masked, and pass that on to what is made from it."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from operator import or_

from judgeforge_core.domain.datasets import Dataset, Mask, StoredItem
from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import name_key
from judgeforge_core.store import datasets, items
from judgeforge_core.store import masking as mask_store
from judgeforge_core.store.masking import Source


def every() -> dict[int, Masking]:
    """Give the rule of each masked dataset, by its id."""
    return {each.dataset_id: Masking(True, tuple(each.patterns), each.key) for each in mask_store.masked()}


def own(*dataset_ids: int | None) -> Masking:
    """Give the rule that these datasets are set to. It is read afresh, since a page may hold an old `Dataset`."""
    return strictest(rule for dataset_id, rule in every().items() if dataset_id in dataset_ids)


def of(*dataset_ids: int) -> Masking:
    """Give the rule for a text that may quote any item of these datasets, the copies of masked ones too."""
    return strictest([own(*dataset_ids), *_by_owner(mask_store.sources_of_datasets(dataset_ids)).values()])


def of_items(stored: Collection[StoredItem]) -> dict[int, Masking]:
    """Give the rule for each item, by its id: its dataset's, and that of each dataset that it was copied from."""
    rules, inherited = every(), of_item_ids([each.id for each in stored])
    return {each.id: rules.get(each.dataset_id, OFF) | inherited.get(each.id, OFF) for each in stored}


def of_item_ids(item_ids: Collection[int]) -> dict[int, Masking]:
    """Do as `of_items`, but leave out those that are not masked."""
    return _by_owner(mask_store.sources_of_items(item_ids)) if item_ids else {}


def of_named(dataset: Dataset | None, name: str | None) -> Masking:
    """Give the rule for a dataset's item of this id, or the dataset's own if it has none."""
    if not dataset:
        return OFF
    found = items.by_name(dataset.id, [name] if name else [])
    return strictest([own(dataset.id), *of_items(found.values()).values()])


def in_storage(dataset: Dataset) -> Masking:
    """Give the rule for what is written to this dataset, which the caller has just loaded."""
    return Masking(True, dataset.mask_patterns, mask_store.ensure_key()) if dataset.mask == "store" else OFF


def stored_masked() -> dict[str, Masking]:
    """Give the rule of each dataset with `mask: store`, by the key of its name. It outlasts the dataset's deletion."""
    found = mask_store.patterns_in_storage()
    key = (mask_store.key() or b"") if found else b""
    return {name: Masking(True, tuple(patterns), key) for name, patterns in found.items()}


def storable(dataset_id: int, typed: str) -> str:
    """Give a text that someone typed about a dataset or its items, as it may be written."""
    return Masker(in_storage(datasets.by_id(dataset_id)), for_storage=True).value(typed) if typed else typed


def strictest(rules: Iterable[Masking]) -> Masking:
    return reduce(or_, rules, OFF)


def with_masked_problem(metric: Metric, judged: Masking) -> Metric:
    """Mask the wording of a metric that tracks a problem, since that may quote an item."""
    if not (judged.is_on and metric.sees_all and mask_store.tracks_a_problem(metric.name)):
        return metric
    wording = {"judge_instructions": metric.judge_instructions, "explanation": metric.explanation}
    return metric.model_copy(update=Masker(judged).value(wording))


def with_masked_examples(judge: Judge, judged: Masking) -> Judge:
    """Mask each few-shot example as the item that it was made from, and as the one that is judged."""
    if not any(judge.examples.values()):
        return judge
    by_name = {name_key(each.name): each for each in datasets.listing()}

    def masked(example: Example) -> Example:
        masker = Masker(judged | of_named(by_name.get(name_key(example.dataset or "")), example.item.id))
        item = masker.item(example.item)
        return example.model_copy(update={"item": item, "explanation": masker.value(example.explanation)})

    examples = {metric: tuple(map(masked, given)) for metric, given in judge.examples.items()}
    return judge.model_copy(update={"examples": examples})


def save(dataset: Dataset, mask: Mask, patterns: tuple[str, ...]) -> None:
    datasets.set_mask(dataset.id, mask, patterns)
    if mask == "store":
        _prepare_storage(patterns)


def inherit(target: Dataset, *sources: Dataset) -> Dataset:
    """Mask a dataset that has no items yet at least as its sources are. One that has items keeps its setting."""
    now = [datasets.by_id(each.id) for each in (target, *sources)]
    masked = [each for each in now if each.mask != "off"]
    if not masked or datasets.size(target.id, 1):
        return now[0]
    patterns = tuple(dict.fromkeys(pattern for each in masked for pattern in each.mask_patterns))
    save(target, "store" if any(each.mask == "store" for each in masked) else "judge", patterns)
    return datasets.by_id(target.id)


def for_copies(target: Dataset, *sources: Dataset) -> Masking:
    """Give the rule by which copies are stored masked, where their target would send more than their source does."""
    wanted = own(*(each.id for each in sources))
    if own(target.id).covers(wanted):
        return in_storage(target)
    wanted |= in_storage(target)
    return replace(wanted, key=_prepare_storage(wanted.patterns))


def stored_forms(user_id: str) -> list[str]:
    """List the values under which a `user_id` or `session_id` may be stored: itself, and its pseudonyms."""
    return mask_store.stored_forms(user_id)


def _prepare_storage(patterns: tuple[str, ...]) -> bytes:
    mask_store.note_stored_patterns(patterns)
    return mask_store.ensure_key()


def _by_owner(sources: list[Source]) -> dict[int, Masking]:
    rules: dict[int, Masking] = {}
    key = (mask_store.key() or b"") if sources else b""
    for owner, patterns in sources:
        rules[owner] = rules.get(owner, OFF) | Masking(True, tuple(patterns), key)
    return rules
