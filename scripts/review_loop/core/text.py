"""Small text helpers: decoding, splitting into lines, plurals, percentages and shortening."""

import re
from collections.abc import Iterable
from math import floor

from review_loop.core.errors import Failure
from review_loop.core.masking import mask

_LONGEST_SECRET = 8000


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """Decode a file that people write for us. It must be UTF-8, with or without a BOM."""
    try:
        return data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(f"{name} is not UTF-8 text (line {line}).", f"save {name} as UTF-8") from None


def decode_prose(data: bytes, name: str) -> str:
    """Decode text that a person typed, or pasted from a page or a terminal."""
    text = decode(data, name)
    refuse_nul(text, name)
    return strip_ansi(text)


def refuse_nul(text: str, name: str) -> None:
    if "\0" in text:
        raise Failure(f"{name} is not UTF-8 text: it holds NUL bytes.", f"save {name} as UTF-8")


def strip_ansi(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def escape_surrogates(text: str) -> str:
    """Write lone surrogates as backslash escapes. JSON can hold them, but UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def split_lines(text: str) -> list[str]:
    """Split into lines as git does. `str.splitlines` would also break at a form feed or U+2028."""
    lines = text.replace("\r\n", "\n").split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun: "1 file", "2,000 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Format a share, never rounding up to 100% or down to 0%."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<0.1%" if share < 0.001 else f"{floor(share * 1000) / 10:g}%"
    return f"{share:.0%}"


def list_first(items: Iterable[str], limit: int = 3) -> str:
    """Join the first few items, and say how many were left out: "a, b, c and 4 more"."""
    all_items = list(items)
    rest = f" and {len(all_items) - limit:,} more" if len(all_items) > limit else ""
    return ", ".join(all_items[:limit]) + rest


def shorten(text: str, width: int) -> str:
    """Fit text on one line of `width` characters. Secrets are masked first, since half of one cannot be recognised."""
    one_line = " ".join(text.split())
    if len(one_line) > width:
        one_line = " ".join(mask(text.lstrip()[: 20 * width + _LONGEST_SECRET]).split())
    return one_line if len(one_line) <= width else one_line[: width - 3].rstrip() + "..."
