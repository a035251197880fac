"""What an answer's text says of its quality without any judge."""

import math
import re

TEXT_READ = 2000  # characters
_WORD = re.compile(r"\w+")


def text_signals(output: str | None, output_b: str | None, reference: str | None) -> list[float]:
    """The lengths of the answers, and the shares of words that answer and reference have in common. NaN for a gap."""
    output, output_b, reference = (text and text[:TEXT_READ] for text in (output, output_b, reference))
    lengths = [math.nan if text is None else math.log1p(len(text)) for text in (output, output_b)]
    said, wanted = (set(_WORD.findall((text or "").casefold())) for text in (output, reference))
    if not wanted:
        return [*lengths, math.nan, math.nan]
    common = len(said & wanted)
    return [*lengths, common / len(wanted), common / max(len(said), 1)]
