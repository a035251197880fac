"""Show other reviewers as "Reviewer 3" to all but admins, and know them again when an export comes back.

What comes out depends on who asks, so it must not be kept for a visitor whose `Pseudonyms.every` differs.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from judgeforge_core.domain.labels import TAKEN_BACK_BY, is_final
from judgeforge_core.domain.ratings import Rating
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors
from judgeforge_core.settings import zone
from judgeforge_core.store import people

_PSEUDONYM = re.compile(r"reviewer (\d{1,18})")


class Pseudonyms:
    """The reviewers' names as the present actor may see them."""

    def __init__(self) -> None:
        self._sees_names = access.may("administer")
        self._own = None if self._sees_names else authors.own_name()
        self._shown: dict[str, str] = {}

    def name(self, reviewer: str) -> str:
        if self._sees_names or is_final(reviewer):
            return reviewer
        if reviewer not in self._shown:
            self._load()
        return self._shown.setdefault(reviewer, "A reviewer")

    def review(self, review: Review) -> Review:
        if self._sees_names:
            return review
        note = review.note
        if review.settles and review.value is None and note.startswith(TAKEN_BACK_BY):
            note = f"{TAKEN_BACK_BY}{self.name(note.removeprefix(TAKEN_BACK_BY).removesuffix('.'))}."
        return replace(review, rater=review.rater if review.by_model else self.name(review.rater), note=note)

    def every(self) -> dict[str, str] | None:
        """Give what stands for each name, or None for one who sees them all. Equal answers mean equal views."""
        if self._sees_names:
            return None
        self._load()
        return dict(self._shown)

    def _load(self) -> None:
        """A person keeps the number of their first spelling."""
        for each in people.spellings():
            first = each.person if each.person == self._own else f"Reviewer {each.id}"
            self._shown[each.name] = self._shown.setdefault(each.person, first)


class ReturningNames:
    """Follows one file, and gives its pseudonyms back to their people.

    Other files call their raters "Reviewer 1" too. So it is a pseudonym only once a row of it is a label that this
    person gave, by its item and time.
    """

    def __init__(self) -> None:
        self._people: dict[str, str] = {}

    def restore(self, ratings: Sequence[Rating]) -> list[Rating]:
        dated: dict[str, list[Rating]] = {}
        for rating in ratings:
            if rating.rater_kind == "human" and rating.rated_at and rating.rater not in self._people:
                dated.setdefault(rating.rater, []).append(rating)
        for name, own in dated.items():
            if (match := _PSEUDONYM.fullmatch(name_key(name))) and (found := _who_gave(own, int(match[1]))):
                self._people[name] = found
        return [
            replace(each, rater=self._people[each.rater])
            if each.rater_kind == "human" and each.rater in self._people
            else each
            for each in ratings
        ]


def _who_gave(ratings: Sequence[Rating], number: int) -> str | None:
    known = people.spellings()
    person = next((each.person for each in known if each.id == number), None)
    items = [each.item_id for each in ratings]
    times = [at if at.tzinfo else at.replace(tzinfo=zone()) for each in ratings if (at := each.rated_at)]
    # An admin's export has real names, of which this may be one.
    namesakes = [each.name for each in known if each.name_key == name_key(ratings[0].rater)]
    if namesakes and access.may("administer") and people.has_label_among(namesakes, items, times):
        return None
    names = [each.name for each in known if each.person == person]
    return person if people.has_label_among(names, items, times) else None
