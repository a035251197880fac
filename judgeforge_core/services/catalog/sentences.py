"""The catalog's results in words."""

SENT_IN_AN_EARLIER_FORM = "(Sent before an upgrade changed how conversations are shown, so it cannot be rebuilt.)"


def size(counted: int, cap: int) -> str:
    return f"{counted:,}" if counted <= cap else f"over {cap:,}"


def confirmation(metric: str, version: int | None, earlier_version: int | None, *, same: bool) -> str:
    verb = "correct" if same else "no longer correct"
    return f"Audit labels of version {earlier_version} of {metric} {verb} version {version}."
