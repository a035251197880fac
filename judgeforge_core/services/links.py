"""The address of a view, for alerts, reports and tool results."""

from urllib.parse import urlencode

from judgeforge_core.settings import settings

FIRST_PAGE = "overview"  # Streamlit serves it at the root alone


def url(page: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    path = "" if page == FIRST_PAGE else page
    address = f"{settings().public_url}/{path}"
    return f"{address}?{query}" if query else address
