"""Find the base64 in a tool's arguments or result: an image is shown as one, and other bytes are not words."""

import base64
import re

from judgeforge_core.domain.messages import Image, Part, parts_in

LONG = 200  # characters; a shorter run may be an id or a token that the judge has to follow

_DIGIT = r"[A-Za-z0-9+/_-]"
_BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"  # also as JSON spells it
_RUN = re.compile(
    r"(?:(?<![\w+/\\-])|(?<=\\n))"
    rf"((?:(?:(?:{_DIGIT}{{76}}|{_DIGIT}{{64}}){_BREAK}){{2,}}{_DIGIT}*|{_DIGIT}(?:{_DIGIT}|\\+/){{31,}})={{0,2}})"
)
_SPELLING = re.compile(rf"{_BREAK}|\\|=")
_SEALED = re.compile(r"""encrypted_?\w*\\*["']:\s*\\*["']$""", re.IGNORECASE)
_IMAGES = {
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}


def decoded_parts(text: str) -> list[Part]:
    """Part a text from its images, whatever holds them and however deep. Other long base64 is cut to its start."""
    return [piece for part in parts_in(text) for piece in (_parts(part) if isinstance(part, str) else [part])]


def _parts(text: str) -> list[Part]:
    parts: list[Part] = []
    pieces = _RUN.split(text)
    words = [pieces[0]]
    for before, run, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        digits = _SPELLING.sub("", run)
        if image := _image(digits):
            parts += ["".join(words), image]
            words = []
        elif _is_blob(digits) or _SEALED.search(before[-60:]):
            words.append(f"{digits[:12]}[... {len(digits):,} characters of encoded data]")
        else:
            words.append(run)
        words.append(after)
    return [part for part in (*parts, "".join(words)) if part] or [text]


def _image(digits: str) -> Image | None:
    if len(digits) % 4 == 1:
        return None
    standard = digits.replace("-", "+").replace("_", "/") + "=" * (-len(digits) % 4)
    start = base64.b64decode(standard[:16])
    kind = next((kind for kind, signature in _IMAGES.items() if signature.match(start)), None)
    return Image(f"data:{kind};base64,{standard}") if kind else None


def _is_blob(digits: str) -> bool:
    """Base64 mixes its cases far more than a path, a name, a hash or a gene does."""
    return (
        len(digits) >= LONG and not digits.isupper() and sum(map(str.isupper, digits[:2000])) * 5 > len(digits[:2000])
    )
