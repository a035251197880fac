"""Errors that users can act on. Every door shows their message as it is."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from judgeforge_core.domain import complaints, doors

M = TypeVar("M", bound=BaseModel)
MOST_PROBLEMS = 5


class UserError(Exception):
    """The message says what to fix."""


class InputError(UserError, ValueError):
    """A file, request or form holds something that cannot be used."""


class TooLargeError(InputError):
    """Input past a stated limit."""


class ReplacesLabelsError(InputError):
    """A file would replace answers that have labels."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} Nothing was imported. Import it into another dataset, or add {doors.flag('replace')}."
        )
        self.what = what


class ForbiddenError(UserError):
    """The actor's role or key does not allow this."""


class NotFoundError(UserError):
    """A name or id that matches nothing."""


class ConflictError(UserError):
    """Someone else changed the same thing first."""


class SetupError(UserError):
    """The environment lacks something: a key, a program, a folder."""


class UnavailableError(SetupError):
    """The database cannot be reached just now."""


class CannotStoreError(UnavailableError):
    """The database takes no writes just now. The message is fit for a caller without a key."""


class NamesFieldsError(ValueError):
    """A validator's complaint that mentions fields, so that `describe` can call them what the user does."""

    def __init__(self, template: str, *fields: str, **values: str) -> None:
        """Each `{}` of the template is one of `fields`, and each `{name}` one of `values`."""
        self._template, self._fields, self._values = template, fields, values
        super().__init__(self.worded({}))

    def worded(self, names: Mapping[str, str]) -> str:
        return self._template.format(*(names.get(field, field) for field in self._fields), **self._values)


def validated(model: type[M], fields: object, names: Mapping[str, str] | None = None) -> M:
    """Validate, raising `InputError` with a message for users. `names` is as for `describe`."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InputError(describe(error, names)) from None


def describe(error: ValidationError, names: Mapping[str, str] | None = None) -> str:
    """Give the first problems in a line, by field, without echoing the values (one may be a key).

    `names` has what the user calls a field, where that differs.
    """
    return describe_problems(error.errors(include_input=False), names)


def describe_problems(problems: Iterable[complaints.Problem], names: Mapping[str, str] | None = None) -> str:
    """Do as `describe`, with a validator's list of problems."""
    names = names or {}
    by_place: dict[complaints.Place, list[str]] = {}
    for problem in problems:
        place, cause = complaints.place_of(problem), problem.get("ctx", {}).get("error")
        if problem["type"] == "too_short" and any(other[: len(place)] == place for other in by_place):
            continue  # only the result of an entry that was already reported
        said = cause.worded(names) if isinstance(cause, NamesFieldsError) else complaints.wording_of(problem)
        by_place.setdefault(place, []).append(said)
    lines = [(doors.field(place, names), _either(said)) for place, said in islice(by_place.items(), MOST_PROBLEMS)]
    return "; ".join(f"{field}: {said}" if field else said for field, said in lines)


def _either(complaints_of_a_field: list[str]) -> str:
    """Join what each of the types that a field may have asks for."""
    first, *others = dict.fromkeys(complaints_of_a_field)
    return ", or ".join([first, *(each.removeprefix("must be ") for each in others)])
