"""Which metadata keys a dataset's charts are broken down by."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

MAX_KEYS = 10
MAX_CHOSEN_VALUES = 50
MAX_DECLARED_VALUES = 200
MAX_KEYS_SEEN = 1000


@dataclass(frozen=True, kw_only=True)
class MetadataKey:
    name: str
    values: int
    crowded: bool = False  # it has had more values than even a declared key may
    tracked: bool = False  # new scores are counted by it
    complete: bool = False  # and so are all earlier ones


@dataclass(frozen=True, kw_only=True)
class Segmentation:
    keys: Sequence[MetadataKey]
    declared: Sequence[str] | None
    surveyed: bool  # false while `keys` may lack some keys or values of the stored items

    @property
    def wanted(self) -> set[str]:
        """The declared keys, or else those with the fewest values. A constant key only takes a spare slot."""
        usable = [key for key in self.keys if key.values and not key.crowded]
        if self.declared is not None:
            return {key.name for key in usable if key.name in self.declared}
        few = [key for key in usable if key.values <= MAX_CHOSEN_VALUES]
        few.sort(key=lambda key: (key.values == 1, key.values, not key.tracked, key.name))
        return {key.name for key in few[:MAX_KEYS]}

    @property
    def tracked(self) -> set[str]:
        return {key.name for key in self.keys if key.tracked}

    @property
    def shown(self) -> set[str]:
        return self.wanted & {key.name for key in self.keys if key.complete}

    @property
    def being_counted(self) -> set[str]:
        return self.wanted - self.shown

    @property
    def crowded(self) -> set[str]:
        return {key.name for key in self.keys if key.crowded}

    @property
    def needs_rebuild(self) -> bool:
        return not self.surveyed or bool(self.being_counted) or self.tracked != self.wanted


@dataclass(frozen=True)
class NotedTags:
    """The tags that a dataset is known to have, by key. None stands for more than are kept."""

    keys: Mapping[str, Set[str] | None]

    def keys_with_news(self, seen: Mapping[str, Set[str]]) -> list[str]:
        """List the keys that are new, or have a new value."""
        known = {key: self.keys.get(key, frozenset()) for key in seen}
        return [key for key, tags in known.items() if tags is not None and not seen[key] <= tags]


def by_key(tags: Iterable[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for tag in tags:
        found.setdefault(tag.partition("=")[0], set()).add(tag)
    return found
