"""Text files: their encodings, and their words as arrays, a piece at a time."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from hitgrid.errors import InvalidInputError
from hitgrid.formats.scene import Floats, Integers, refusal

PIECE_BYTES = 1 << 19  # small enough for the cache, and for other threads to get their turn
PADDING = b"\0\x1a"  # what block transfers and DOS leave at the end of a text
MAX_DIGITS = 18

_IS_SPACE = np.array([bytes([code]).isspace() for code in range(256)])
_WIDE_ENCODINGS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"(?:[^\0]\0){43}|(?:[^\0]\0)+\Z": "utf-16-le",  # longer than a binary STL's header
    rb"(?:\0[^\0]){43}|(?:\0[^\0])+\Z": "utf-16-be",
}


def narrow(data: bytes) -> bytes:
    """The file without its byte order mark, and in UTF-8 if it was in UTF-16 or UTF-32."""
    for opening, encoding in _WIDE_ENCODINGS.items():
        if re.match(opening, data[:128]):
            return data.decode(encoding, "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def is_binary(data: bytes) -> bool:
    """Whether the file opens with bytes that no text holds."""
    return b"\0" in data.rstrip(PADDING)[:512] or data[:84].endswith(b"\0")


def decode(text: bytes) -> str:
    """Text in UTF-8, or else in the Windows code page that older exporters use."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def quote(text: bytes) -> str:
    """The start of some text of the file, for a message."""
    return repr(decode(text[:60]))


def unify_lines(text: bytes) -> bytes:
    """The text with every line ended by a line feed alone."""
    # Files joined end to end keep their byte order marks.
    text = text.rstrip(PADDING).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def pieces(text: bytes, first_line: int = 1) -> Iterator["Words"]:
    """The words of a text whose lines are unified, some whole lines at a time."""
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + PIECE_BYTES) + 1 or len(text)
        yield Words(text[start:end], first_line)
        first_line += text.count(b"\n", start, end)
        start = end


class Words:
    """The words of some lines. A word is known by its position among them."""

    def __init__(self, text: bytes, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._codes = np.frombuffer(text + b"\n", np.uint8)
        edges = np.flatnonzero(np.diff(_IS_SPACE[self._codes], prepend=True))
        self._starts, self._ends = edges[::2], edges[1::2]
        bounds = np.searchsorted(self._starts, np.flatnonzero(self._codes == ord("\n")))
        counts = np.diff(bounds, prepend=0)
        self.heads: Integers = (bounds - counts)[counts > 0]  # each line's first word
        self.counts: Integers = counts[counts > 0]  # and how many words it has

    def __len__(self) -> int:
        return len(self._starts)

    def equal(self, words: Integers, keyword: bytes) -> NDArray[np.bool_]:
        """Which of the words are the lower-case `keyword`, in either case."""
        starts = self._starts[words]
        same: NDArray[np.bool_] = self._ends[words] - starts == len(keyword)
        for offset, letter in enumerate(keyword):
            same[same] = self._codes[starts[same] + offset] | 0x20 == letter
        return same

    def rest_of_line(self, word: int) -> bytes:
        """What follows a word on its line."""
        start = self._ends[word]
        end = self._text.find(b"\n", start)
        return self._text[start : end if end >= 0 else None].strip()

    def floats(self, words: Integers) -> Floats:
        """The words as numbers."""
        if not words.size:
            return np.empty(words.shape)
        with suppress(ValueError, msgspec.DecodeError):
            return self._as_json(words.ravel()).reshape(words.shape)
        # Python alone reads 1_0 as ten.
        spelt = np.array(self._text.replace(b"_", b"?").split(), object)[words]
        try:
            return spelt.astype(np.float64)
        except ValueError:
            values = map(self._unusual_float, words.ravel().tolist(), spelt.ravel())
            return np.fromiter(values, np.float64).reshape(words.shape)

    def _as_json(self, words: Integers) -> Floats:
        """Most numbers are spelt as JSON allows, and its parser makes no object of each word."""
        starts, ends = self._starts[words], self._ends[words] + 1
        runs = np.diff(np.stack([starts, ends], 1).ravel(), prepend=0)  # of gaps and words in turn
        listed = self._codes[: ends[-1]][np.repeat(np.tile([False, True], len(words)), runs)]
        listed[np.cumsum(ends - starts) - 1] = ord(",")
        numbers = msgspec.json.decode(b"[%b]" % listed[:-1].data, type=list[float])
        values = np.fromiter(numbers, np.float64).reshape(len(words))  # a comma would add one
        return np.copysign(values, np.where(self._codes[starts] == ord("-"), -1.0, 1.0))  # for -0

    def _unusual_float(self, word: int, spelt: bytes) -> float:
        if re.fullmatch(rb"[-+]?(?:1\.#(?:IND|INF|QNAN|SNAN)\S*|nan\(\w*\))", spelt):
            return np.nan  # as Microsoft's C library prints it, often in a normal that is not used
        try:
            return float(spelt.lower().replace(b"d", b"e"))  # Fortran's exponent
        except ValueError:
            hint = "; export with decimal points, not commas" if b"," in spelt else ""
            raise self.fault(word, f"is not a number{hint}") from None

    def indices(self, words: Integers) -> Integers:
        """The whole numbers that the words hold, up to any slash."""
        signs = self._codes[self._starts[words]]
        firsts = self._starts[words] + ((signs == ord("-")) | (signs == ord("+")))
        cursors, values = firsts.copy(), np.zeros(len(words), np.int64)
        for _ in range(MAX_DIGITS):
            digits = self._codes[cursors] - np.uint8(ord("0"))
            reading = digits < 10
            if not reading.any():
                break
            values = np.where(reading, values * 10 + digits, values)
            cursors += reading
        stops = self._codes[cursors]
        self.require(
            words,
            (cursors > firsts) & (_IS_SPACE[stops] | (stops == ord("/"))),
            "is not a vertex number",
        )
        return np.where(signs == ord("-"), -values, values)

    def require(self, words: Integers, sound: NDArray[np.bool_], complaint: str) -> None:
        """Refuse the file at the first of the words that is not sound."""
        if not sound.all():
            raise self.fault(int(words[sound.argmin()]), complaint)

    def fault(self, word: int, complaint: str) -> InvalidInputError:
        """The error which names a word and its line."""
        start = self._starts[word]
        line = self._first_line + self._text.count(b"\n", 0, start)
        return refusal(f"line {line}: {quote(self._text[start : self._ends[word]])} {complaint}")
