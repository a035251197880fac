"""Read a caller's file from the top, any number of times, without closing it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, TextIO

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError, TooLargeError
from judgeforge_core.files.rows import ChoiceError, quoted

MAX_LINE_CHARACTERS = 16_000_000
# Those that the pages offer, with what they call them.
ENCODINGS = {
    "utf-8-sig": "UTF-8",
    "cp1252": "Windows Western",
    "utf-16": "UTF-16",
    "cp949": "Korean",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp1251": "Cyrillic",
}


class EncodingError(ChoiceError):
    def __init__(self, encoding: str, near: str) -> None:
        code = encoding.removesuffix("-sig").upper()
        name = doors.worded(code, api=code, page=ENCODINGS.get(encoding, code))
        how = doors.worded("--encoding cp1252", api="encoding=cp1252", python='encoding="cp1252"')
        save = 'it as "CSV UTF-8" or xlsx (JSON as UTF-8)'
        other = ENCODINGS["utf-8-sig" if encoding == "cp1252" else "cp1252"]
        super().__init__(
            f"The file is not {name} text{near}.",
            by_option=f"Save {save}, or name its encoding, as in {how}.",
            on_page=f"Choose another under Encoding, such as '{other}', or save {save}.",
        )


class _Cursor(io.RawIOBase):
    """Keeps its own position, so that two readings of one file do not disturb each other."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def open_text(file: BinaryIO, encoding: str) -> Iterator[TextIO]:
    """The file's text, with its line ends as they are."""
    try:
        text = io.TextIOWrapper(io.BufferedReader(_Cursor(file)), encoding, newline="")
    except (LookupError, ValueError):
        raise InputError(f"{quoted(encoding)} is not a known encoding. Try cp1252 or utf-16.") from None
    try:
        with text:
            yield text
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            excerpt = error.object[max(error.start - 30, 0) : error.end + 10]
            near = f" near {quoted(excerpt.decode('ascii', 'replace'))}"
        raise EncodingError(encoding, near) from None


def text_lines(file: BinaryIO, encoding: str) -> Iterator[str]:
    with open_text(file, encoding) as text:
        number = 0
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_LINE_CHARACTERS:
                raise TooLargeError(f"line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
            yield line
