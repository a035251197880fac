"""Find keys, tokens and passwords: by their shape, or by the word before them."""

import re
from collections.abc import Iterator

from judgeforge_core.domain.masking.found import Found

_NAMES = (
    r"(?:pass(?:word|wort|wd|phrase|code)|pwd|kennwort|secret(?:[_ -]?(?:access[_ -]?)?key)?|api[_ -]?(?:key|token)"
    r"|(?:access|auth|refresh|session|private|account)[_-]?(?:token|key))"
)
_SECRET_NAME = re.compile(rf"(?:{_NAMES}|\bauthorization|^token)$", re.IGNORECASE)
_KEY_SHAPES = (
    r"sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
    r"|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
    r"|(?:hf|gsk|npm|shpat)_[A-Za-z0-9]{24,}|xai-[A-Za-z0-9]{24,}|SG\.[\w-]{16,64}\.[\w-]{16,}"
    r"|eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*"
)
# Each with the lower-case words of which a text must hold one, which is far quicker to find out.
_SEARCHES = [
    (
        ("private key",),
        # One that was cut off has no last line.
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w+/=\s:,]|-(?!-))*(?:-----END [A-Z ]{0,40}-----)?)",
    ),
    (
        (
            *("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat", "glpat-"),
            *("xox", "akia", "asia", "aiza", "ya29", "hf_", "gsk_", "npm_", "shpat_", "xai-", "sg.", "eyj"),
        ),
        rf"(?a)(?<![\w-])({_KEY_SHAPES})",
    ),
    (("bearer ",), r"(?ai)\bbearer +((?=[a-z.-]{0,19}[0-9_=+/]|[a-z.-]{20})[\w.~+/=-]{7,}[\w=])"),
    (("basic ",), r"(?ai)authorization\W{1,5}basic +([\w+/=]{8,})"),
    (("://",), r"://[^\s:/@\0]{0,100}:([^\s/\0\"]{1,200})@"),
    (("token=",), r"(?ai)\btoken=([\w.~+/%=-]{8,})"),
]
_SHAPES = [(hints, re.compile(pattern)) for hints, pattern in _SEARCHES]
_NAME_HINTS = ("pass", "pwd", "kennwort", "secret", "key", "token")
_ASSIGNED = re.compile(
    rf"{_NAMES}(?:\\?[\"']|\*\*)?(?:[ \t]{{0,3}}(?:=>|[:=])|(?P<spoken> (?:is|ist|was|lautet)[: ]))"
    r"(?:\*\* )?[ \t]{0,3}"
    r"(?:\\?(?P<quote>[\"'`])(?P<quoted>[^\n\0]{1,200}?)\\?(?P=quote)|(?P<bare>[^\s\0\"'`][^\s\0\"]*))",
    re.IGNORECASE,
)
_NEXT_PARAMETER = re.compile(r"[&;]\w{1,40}=")
# As in "To reset your password: open Settings".
_PROSE = re.compile(
    r"go|open|click|tap|visit|use|select|choose|enter|follow|please|first|just|log|sign|the|an?|at|it|i|you|your|we|if"
    r"|to|must|should|how|what|reset|required|null|none|true|false|bitte|gehen|klicken|öffnen|\d|\W*",
    re.IGNORECASE,
)


def find(text: str, label: str) -> Iterator[Found]:
    """`label` is the key under which the text stands."""
    if label and "\0" not in text and _SECRET_NAME.search(label[-40:]) and not _PROSE.fullmatch(text):
        yield Found(0, len(text), "SECRET", text.removeprefix("Bearer "))
        return
    lower = text.lower()
    for hints, shape in _SHAPES:
        if any(hint in lower for hint in hints):
            yield from (Found(*match.span(1), "SECRET", match[1]) for match in shape.finditer(text))
    if any(hint in lower for hint in _NAME_HINTS):
        yield from filter(None, map(_assigned, _ASSIGNED.finditer(text)))


def _assigned(match: re.Match[str]) -> Found | None:
    if match["quoted"]:
        return Found(*match.span("quoted"), "SECRET", match["quoted"])
    value = _NEXT_PARAMETER.split(match["bare"], 1)[0].rstrip(".,;)]}'\\")
    is_a_word = value.rstrip("!?:").replace("-", "").isalpha()
    if (
        _PROSE.fullmatch(value)
        or value.startswith(("{", "http"))
        or (match["spoken"] and (is_a_word or len(value) < 4))
    ):
        return None
    return Found(match.start("bare"), match.start("bare") + len(value), "SECRET", value)
