"""Text from people and from changes stays text, in a terminal, in Markdown and in a spreadsheet."""

import re
from collections.abc import Callable

from review_loop.core.masking import mask

_CODE_SPAN = re.compile(r"(?<![\\`])(`[^`\\]+`)(?!`)")
_JOINERS = "\u200c\u200d\ufe0f"


def printable(text: str) -> str:
    """Control and direction-changing characters are spelt out, so they cannot move the cursor or fake a line."""
    if text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() or letter in _JOINERS else " " if letter in "\xa0\u3000" else ascii(letter)[1:-1]
        for letter in text
    )


def markdown_text(text: str, outside: Callable[[str], str] = str) -> str:
    """Code spans stay. Nothing else can become a link, an image, a tag or emphasis, and `outside` may do more to it."""
    pieces = _CODE_SPAN.split(printable(mask(text)))  # Once escaped, a secret would not be recognised.
    pieces[::2] = [
        outside(re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", piece))
        for piece in pieces[::2]
    ]
    return re.sub(r"^[#>+=-]|^\d+(?=[.)] )", lambda m: f"{m[0]}\\" if m[0].isdigit() else f"\\{m[0]}", "".join(pieces))


def markdown_code(text: str) -> str:
    fence = backticks(text, 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def backticks(text: str, least: int) -> str:
    """A run of backticks that the text cannot close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall(r"`+", text))])


def csv_cell(text: str) -> str:
    """For a CSV file. A spreadsheet would run what starts as a formula does, even after spaces or a separator."""
    flat = printable(" ".join(mask(text).split()))
    return re.sub(r"(^|; ?)(?=[\"=+\-@\uff1d\uff0b\uff0d\uff20])", r"\1'", flat)
