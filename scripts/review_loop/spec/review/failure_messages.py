"""Reading a failed check's message, to tell whether the fault is the code's or the check's own."""

import re

from review_loop.core.languages.table import without_import_suffix
from review_loop.core.text import shorten

_MISSING = re.compile(
    r"(?:cannot import name|No module named|has no attribute|unexpected keyword argument|an export named"
    r"|Cannot find module|Failed to (?:resolve import|load url)|has no exported member|has no field or method"
    r"|unknown field|undefined:|symbol: +\w+|cannot find \w+|no method named) ['\"`]?([\w./@$-]+)"
    r"|([\w$]+)\)? is not a (?:function|constructor)"
)
_MISUSE = re.compile(
    r"(?:Name|UnboundLocal|Reference|Syntax|Type|Attribute|Import|ModuleNotFound|FileNotFound)Error\b"
    r"|Error: (?:Cannot find|Invalid Chai property)|(?:Failed: )?async def functions are not natively supported"
)
_PLACE = re.compile(r"([^\s()\"']+\.\w+):(\d+)")


def first_line(message: str) -> str:
    lines = [line.strip() for line in message.split("\n") if line.strip()]
    # Jest's first line names only the matcher, and Go's only the package.
    useful = [line for line in lines if not line.startswith(("# ", "=== ", "--- "))] or lines or ["no message"]
    values = [line for line in useful[1:6] if line.startswith(("Expected", "Received"))]
    return shorten(" ".join([useful[0], *values]), 300)


def missing_names(message: str) -> tuple[str, ...]:
    """Return the functions, fields and modules that a failure says are not there."""
    if re.match(r"\s*(?:AssertionError|assert )", message):
        return ()
    names = (without_import_suffix(found[1] or found[2]) for found in _MISSING.finditer(message))
    return tuple(dict.fromkeys(re.split(r"[./]", name.strip("."))[-1] for name in names))


def locations_in(message: str) -> list[tuple[str, str]]:
    return [(path.replace("\\", "/"), line) for path, line in _PLACE.findall(message)]


def is_error_in_check(message: str) -> bool:
    """Whether this kind of error is the check's own fault, given that it was not raised in the code under review."""
    return bool(_MISUSE.match(message.lstrip()))
