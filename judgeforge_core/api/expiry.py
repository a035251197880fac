"""How long a dataset keeps its items' text."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from judgeforge_core.api.common import OfDataset
from judgeforge_core.domain.datasets import MOST_KEEP_DAYS, Dataset
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.data import Expiry
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.setup import expiry_setting

router = APIRouter(tags=["Datasets"])


class NewExpiry(Strict):
    keep_days: int | None = Field(ge=1, le=MOST_KEEP_DAYS, strict=True, description="Null keeps text for ever.")


@router.get("/datasets/expiry")
def get_expiry(
    dataset: OfDataset,
    keep_days: Annotated[int | None, Query(ge=1, le=MOST_KEEP_DAYS, description="Count `due` for this.")] = None,
) -> Expiry:
    """For how long the dataset's texts are kept."""
    return _expiry(dataset, keep_days or dataset.keep_days)


@router.put("/datasets/expiry")
def set_expiry(dataset: OfDataset, wanted: NewExpiry) -> Expiry:
    """The worker then removes the text of older items, for good. Golden sets and anchors do not expire."""
    access.require("administer")
    expiry_setting.change(dataset, wanted.keep_days)
    return _expiry(datasets.by_id(dataset.id), wanted.keep_days)


def _expiry(dataset: Dataset, keep_days: int | None) -> Expiry:
    return Expiry(**asdict(expiry_setting.state(dataset)), due=expiry_setting.would_expire(dataset, keep_days))
