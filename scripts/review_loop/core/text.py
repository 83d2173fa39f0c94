"""Small things done to text in every layer."""

import re
from collections.abc import Iterable
from math import floor

from review_loop.core.errors import Failure
from review_loop.core.masking import mask

_LONGEST_SECRET = 8000


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """The text of a file that people write for us. It must be UTF-8."""
    try:
        return data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(f"{name} is not UTF-8 text (line {line}).", f"save {name} as UTF-8") from None


def decode_prose(data: bytes, name: str) -> str:
    """Words that a person typed, or copied from a page or a terminal."""
    text = decode(data, name)
    refuse_nul(text, name)
    return strip_ansi(text)


def refuse_nul(text: str, name: str) -> None:
    if "\0" in text:
        raise Failure(f"{name} is not UTF-8 text: it holds NUL bytes.", f"save {name} as UTF-8")


def strip_ansi(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def escape_surrogates(text: str) -> str:
    """JSON can spell half a character, which UTF-8 cannot. Such a half is spelt out."""
    return text.encode(errors="backslashreplace").decode()


def split_lines(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at a form feed or U+2028."""
    lines = text.replace("\r\n", "\n").split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Never 100% for less than all, nor 0% for more than none."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<0.1%" if share < 0.001 else f"{floor(share * 1000) / 10:g}%"
    return f"{share:.0%}"


def list_first(items: Iterable[str], most: int = 3) -> str:
    """The first few items, and how many were left out."""
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def shorten(text: str, width: int) -> str:
    """On one line. Secrets are masked before the cut, since half of one would not be recognised later."""
    flat = " ".join(text.split())
    if len(flat) > width:
        flat = " ".join(mask(text.lstrip()[: 20 * width + _LONGEST_SECRET]).split())
    return flat if len(flat) <= width else flat[: width - 3].rstrip() + "..."
