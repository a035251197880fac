"""Find email addresses, also escaped, mistyped or glued to the sentence around them."""

import re
from collections.abc import Iterator

from judgeforge_core.domain.masking.found import Found

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_HINTS = ("@", "40", "＠", "at]", "at)")
_AT_SIGN = re.compile(r"@|%40|\\u0040|＠|\[at\]|\(at\)")
# It is read backwards, so Markdown's backslash follows what it escapes. Two dots end it.
_MAILBOX = re.compile(rf"(?:[_.+-]\\{{1,2}}|(?!\.\.)[{_LETTER}_.+'%-]){{1,64}}")
_LABEL = rf"(?:[{_LETTER}-]|\\-){{1,63}}"
_DOMAIN = re.compile(
    rf"(?:{_LABEL}\\?\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)(?:[A-Za-z]{{2,24}}|рф)"
    rf"|{_LABEL},(?:com|net|org|de|fr|co[.,]uk)\b"
)
# The next sentence's first word, where the space after the full stop is missing.
_NEXT_WORD = re.compile(
    r"\.(?:com|net|org)(?=\.(?!(?i:com|net|org)$)[A-Za-z]{3,}$)"
    r"|\.(?:[a-z]{2}|com|net|org|edu|gov|info)(?=\.(?!(?:Com|Net|Org|Edu|Gov|Uk|Au)$)[A-Z][a-z]+$)"
)
_PROVIDER = re.compile(r"(?i)(?:g(?:oogle)?mail|outlook|hotmail|live|yahoo|icloud|aol|gmx|web|proton\w*|orange)[.,]")
_NO_PLAIN_WORD = re.compile(r"[^\W\d_][\d._]")
_ANNOUNCED = re.compile(r"(?i)(?:mail|address|adresse)(?: is| ist| est)?[ :]{1,3}\Z")


def find(text: str, label: str) -> Iterator[Found]:
    if not any(hint in text for hint in _HINTS):
        return
    for at in _AT_SIGN.finditer(text):
        left = at.start() - 1 if text.endswith((" ", "\\"), 0, at.start()) else at.start()
        right = at.end() + 1 if text.startswith(" ", at.end()) else at.end()
        backwards = _MAILBOX.match(text[max(left - 128, 0) : left][::-1])
        if not backwards or not (match := _DOMAIN.match(text, right)):
            continue
        domain = match[0][: cut.end()] if (cut := _NEXT_WORD.search(match[0])) else match[0]
        end = right + len(domain)
        mailbox = backwards[0][::-1].lstrip(".'-_\\" if text.startswith(("_", "\\_"), end) else ".'-")
        start = left - len(mailbox)
        # As in "find us @ example.com".
        is_prose = (
            " " in text[left:right] and at[0] in ("@", "＠", "%40") and not _is_address(text, start, mailbox, domain)
        )
        if mailbox and not is_prose:
            yield Found(start, end, "EMAIL", f"{mailbox}@{domain}".replace("\\", "").replace(",", ".").casefold())


def _is_address(text: str, start: int, mailbox: str, domain: str) -> bool:
    if mailbox.endswith(".") or not any(map(str.isalpha, mailbox)):
        return False
    announced = _ANNOUNCED.search(text, max(start - 20, 0), start)
    return bool(announced or _PROVIDER.match(domain) or _NO_PLAIN_WORD.search(mailbox))
