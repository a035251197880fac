"""What metrics, rubrics, judges and juries share: a strict, immutable, versioned definition."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, model_validator

from judgeforge_core.domain.errors import validated
from judgeforge_core.domain.text import Name, clean_all
from judgeforge_core.domain.version_labels import Cause, cause_of


class Strict(BaseModel):
    """Input from users: a misspelt key is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _storable(cls, data: Any) -> Any:
        return clean_all(data)

    @classmethod
    def parse(cls, /, **fields: object) -> Self:
        """Validate, raising `InputError` with a message for users."""
        return validated(cls, fields)

    def changed(self, /, **fields: object) -> Self:
        """Make a validated copy with other values."""
        return self.parse(**(self.model_dump() | fields))


class Spec(Strict):
    name: Name


S = TypeVar("S", bound=Spec, covariant=True)
K = TypeVar("K", bound=Spec)


@dataclass(frozen=True)
class Versioned(Generic[S]):
    """One stored version. A draft, which only experiments use, has a label and no number."""

    id: int
    version_id: int
    version: int | None
    schema_version: int
    spec: S
    label: str
    created_at: datetime
    archived: bool
    author: str | None = None  # None for JudgeForge's own, and those from before authors were kept

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def cause(self) -> Cause:
        """Why it was made. A draft's label is a name that someone chose, and tells nothing."""
        return cause_of(self.label) if self.version else "other"

    def of_kind(self, kind: type[K]) -> "Versioned[K]":
        """Narrow its type. Raises `TypeError` for another kind, which only a wrong id in the code can cause."""
        if not isinstance(self.spec, kind):
            raise TypeError(f"'{self.name}' is not a {kind.__name__}")
        return cast(Versioned[K], self)

    @property
    def title(self) -> str:
        """The name, as commands take it: a draft is `name@label`."""
        return self.name if self.version else f"{self.name}@{self.label}"
