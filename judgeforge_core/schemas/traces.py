"""What an exporter is answered in JSON. The names are OTLP's."""

from pydantic import Field

from judgeforge_core.schemas.base import Schema


class PartialSuccess(Schema):
    rejected_spans: str | None = Field(None, alias="rejectedSpans")
    rejected_log_records: str | None = Field(None, alias="rejectedLogRecords")
    error_message: str = Field(alias="errorMessage")


class Exported(Schema):
    partial_success: PartialSuccess | None = Field(None, alias="partialSuccess")


class ExportFailure(Schema):
    """A google.rpc.Status."""

    code: int
    message: str
