"""Escaping, so that text from people, models and changes stays text in a terminal, in Markdown and in CSV."""

import re
from collections.abc import Callable

from review_loop.core.masking import mask

_CODE_SPAN = re.compile(r"(?<![\\`])(`[^`\\]+`)(?!`)")
_JOINERS = "\u200c\u200d\ufe0f"


def printable(text: str) -> str:
    """Escape control and direction-changing characters, so that they cannot move the cursor or fake a line."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in _JOINERS else " " if char in "\xa0\u3000" else ascii(char)[1:-1]
        for char in text
    )


def markdown_text(text: str, outside: Callable[[str], str] = str) -> str:
    """Escape all Markdown but code spans. `outside` escapes the text outside those spans further."""
    parts = _CODE_SPAN.split(printable(mask(text)))  # Once escaped, a secret would not be recognised.
    parts[::2] = [
        outside(re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", part)) for part in parts[::2]
    ]
    return re.sub(r"^[#>+=-]|^\d+(?=[.)] )", lambda m: f"{m[0]}\\" if m[0].isdigit() else f"\\{m[0]}", "".join(parts))


def markdown_code(text: str) -> str:
    fence = backticks(text, 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def backticks(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in the text, to use as its fence."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall(r"`+", text))])


def csv_cell(text: str) -> str:
    """Escape a CSV cell, so that a spreadsheet cannot run it as a formula, even after spaces or a `;`."""
    one_line = printable(" ".join(mask(text).split()))
    return re.sub(r"(^|; ?)(?=[\"=+\-@\uff1d\uff0b\uff0d\uff20])", r"\1'", one_line)
