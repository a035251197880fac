"""Errors that users can act on. Every door shows their message as it is."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from judgeforge_core.domain import doors

M = TypeVar("M", bound=BaseModel)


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
    names = names or {}
    problems = []
    for problem in error.errors(include_input=False)[:3]:
        place = ".".join(names.get(str(part), str(part)) for part in problem["loc"])
        if isinstance(cause := problem.get("ctx", {}).get("error"), NamesFieldsError):
            message = cause.worded(names)
        else:
            message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
