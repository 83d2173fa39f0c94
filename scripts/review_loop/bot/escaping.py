"""Escaping text from a model or a change, so that on GitHub it is no mention, link, image, tag, marker or command."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from review_loop.core.lines import format_location
from review_loop.core.masking import mask
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable
from review_loop.core.text import shorten

MAX_BODY_BYTES = 60_000  # GitHub's limit is 65,536 characters.
_MAX_CODE_LINES = 20
# GitHub autolinks these after rendering Markdown, so a backslash is no escape. A word joiner (U+2060) is.
_AUTOLINK = re.compile(r"(?i)@|#(?=\d)|gh(?=-\d)|:(?=//)|www(?=\.)")
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,})[^`\n]*\n(.*?)(?:^[ \t]*\1[`~]*[ \t]*$|\Z)")


def escape_line(text: str, width: int = 400) -> str:
    text = _CODE_BLOCK.sub(lambda block: f"`{block[2].strip()}`", mask(text)) if "\n" in text else mask(text)
    text = shorten(text, width)
    # Two dollar signs, as in a trigger's pattern, would make a formula. One starts only after a space or a bracket.
    dollar = "\u2060\\$" if text.count("$") > 1 else "$"
    line = markdown_text(text, lambda words: _AUTOLINK.sub("\\g<0>\u2060", words).replace("$", dollar))
    return f"\\{line}" if line.startswith("/") else line


def escape_paragraphs(text: str, width: int = 3000) -> str:
    """Keep paragraphs and code blocks. A block loses its language, which could make it a suggestion or a diagram."""
    text, blocks = mask(text), []
    parts = _CODE_BLOCK.split(text if len(text) <= width else f"{text[:width]}...")
    for prose, code in zip(parts[::3], [*parts[2::3], ""], strict=True):
        blocks += [escape_line(part, width + 3) for part in re.split(r"\n\s*\n|\n(?=\s*[-*] )", prose) if part.strip()]
        if code.strip():
            blocks.append(code_block(code))
    return "\n\n".join(blocks)


def code_block(code: str, language: str = "", indent: int = 1) -> str:
    """Fence and indent the code, so that no line can start with a marker or another bot's command."""
    lines = mask(code).strip("\n").split("\n")
    shown = [printable(line.expandtabs(4))[:200] for line in lines[:_MAX_CODE_LINES]]
    if len(lines) > _MAX_CODE_LINES:
        shown.append("...")
    fence = backticks("\n".join(shown), 3)
    return "\n".join(" " * indent + line for line in (fence + language, *shown, fence))


def escape_for_log(text: str) -> str:
    """Break up `::name::` and `##[name]`, which an Actions runner would run as workflow commands."""
    return re.sub(r":(?=:)|#(?=\[)", r"\g<0> ", printable(mask(text)))


def code_link(repository_url: str, commit: str, path: str, start: int, end: int, label: str = "") -> str:
    place = shorten(format_location(path, start, end), 200)
    label = markdown_code(label or place.replace("]:", "] :"))  # Otherwise the line could read as a link definition.
    query = "?plain=1" if path.lower().endswith((".md", ".markdown", ".rst")) else ""
    anchor = (f"#L{start}" if start else "") + (f"-L{end}" if end > start else "")
    return f"[{label}]({repository_url}/blob/{commit}/{quote(path, errors='surrogateescape')}{query}{anchor})"


def fit_lines(lines: Sequence[str], max_bytes: int, overflow: str = "- and {:,} more") -> list[str]:
    for index, line in enumerate(lines):
        if (max_bytes := max_bytes - len(line.encode()) - 1) < 0:
            return [*lines[:index], overflow.format(len(lines) - index)]
    return list(lines)
