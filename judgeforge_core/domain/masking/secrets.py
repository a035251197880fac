"""Find keys, tokens and passwords: by their shape, or by the word before them."""

import re
from collections.abc import Iterator

from judgeforge_core.domain.masking.found import Found

_NAMES = (
    r"(?:pass(?:word|wort|wd|phrase|code)|pwd|(?<![a-z])pw|kennwort|mot de passe"
    r"|secret(?:[_ -]?(?:access[_ -]?)?key)?|api[_ -]?(?:key|token)"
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
_NAME_HINTS = ("pass", "pw", "kennwort", "secret", "key", "token")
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
# These end a passphrase, and start none that has more words.
_SMALL_WORD = re.compile(
    r"can|cannot|could|would|will|do|does|did|is|was|are|has|have|had|not|no|why|where|when|who|which|help|me|my|this"
    r"|that|there|they|any|now|still|nothing|and|but|or|so|for|with|on|in|from|as|then|thanks?|works?|isn|doesn|didn|don"
    r"|ich|sie|wie|kann|können|und|aber|ist|mein|das|der|die|danke|je|vous|pouvez|comment|et|mais|merci",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r" (\w{1,40})(?![\w@=:-]|\.\w)")
_MOST_WORDS = 8
_OF_WORDS = re.compile(r"pass|pw|kennwort|mot de", re.IGNORECASE)
_LOST = re.compile(r"(?:forgot|forgotten|lost|reset|remember) (?:my|your|the) \Z", re.IGNORECASE)
_OBJECT = re.compile(r" (?:me|you|it|the|an?|my|your|to|not|is|was)\b")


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
    text, start = match.string, match.start("bare")
    end = start + len(value)
    if _starts_a_sentence(match, value):
        return None
    if value.isalpha() and _OF_WORDS.match(match[0]):
        end = _end_of_phrase(text, end)
    return Found(start, end, "SECRET", text[start:end])


def _starts_a_sentence(match: re.Match[str], value: str) -> bool:
    """As in "I forgot my password: can you reset it?"."""
    text, end = match.string, match.start("bare") + len(value)
    word = value.replace("’", "'").partition("'")[0]
    if not word.isalpha() or not _NEXT_WORD.match(text, end):
        return False
    is_lost = _LOST.search(text, max(match.start() - 20, 0), match.start())
    return bool(_SMALL_WORD.fullmatch(word) or _PROSE.fullmatch(word) or (is_lost and _OBJECT.match(text, end)))


def _end_of_phrase(text: str, end: int) -> int:
    for _ in range(_MOST_WORDS):
        word = _NEXT_WORD.match(text, end)
        if not word or _SMALL_WORD.fullmatch(word[1]) or _PROSE.fullmatch(word[1]):
            break
        end = word.end()
    return end
