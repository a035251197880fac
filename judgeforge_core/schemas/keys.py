"""The API keys, under the names of their variables."""

from judgeforge_core.schemas.base import Schema


class ApiKeys(Schema):
    INGEST_API_KEY: str
    ADMIN_API_KEY: str
