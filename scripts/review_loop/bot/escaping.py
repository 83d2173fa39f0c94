"""Text from a model or a change, made inert for GitHub: no mention, link, image, tag, marker or command."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from review_loop.core.lines import format_range
from review_loop.core.masking import mask
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable
from review_loop.core.text import shorten

LONGEST_BODY = 60_000  # Bytes. GitHub's limit is 65,536 characters.
_MOST_CODE_LINES = 20
# GitHub finds these after Markdown has been rendered, so a backslash does not stop them. A word joiner does.
_LIVE = re.compile(r"(?i)@|#(?=\d)|gh(?=-\d)|:(?=//)|www(?=\.)")
_FENCE = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,})[^`\n]*\n(.*?)(?:^[ \t]*\1[`~]*[ \t]*$|\Z)")


def escape_line(text: str, width: int = 400) -> str:
    """One line."""
    text = _FENCE.sub(lambda block: f"`{block[2].strip()}`", mask(text)) if "\n" in text else mask(text)
    line = markdown_text(shorten(text, width), lambda piece: _LIVE.sub("\\g<0>\u2060", piece))
    return "\\" * line.startswith("/") + line


def escape_paragraphs(text: str, most: int = 3000) -> str:
    """Paragraphs and code. A fence loses its language, which could make it a suggestion or a diagram."""
    text, blocks = mask(text), []
    parts = _FENCE.split(text if len(text) <= most else f"{text[:most]}...")
    for words, code in zip(parts[::3], [*parts[2::3], ""], strict=True):
        blocks += [escape_line(each, most + 3) for each in re.split(r"\n\s*\n|\n(?=\s*[-*] )", words) if each.strip()]
        blocks += [fenced(code)] if code.strip() else []
    return "\n\n".join(blocks)


def fenced(code: str) -> str:
    """Indented, so that none of its lines starts as a marker or another bot's command does."""
    rows = mask(code).strip("\n").split("\n")
    lines = [printable(row.expandtabs(4))[:200] for row in rows[:_MOST_CODE_LINES]]
    fence = backticks("\n".join(lines), 3)
    return "\n".join(f" {line}" for line in (fence, *lines, *["..."] * (len(rows) > len(lines)), fence))


def escape_for_log(text: str) -> str:
    """A runner obeys `::name::` at the start of a line, and `##[name]` anywhere."""
    return re.sub(r":(?=:)|#(?=\[)", r"\g<0> ", printable(mask(text)))


def code_link(site_url: str, commit: str, path: str, start: int, end: int, label: str = "") -> str:
    place = shorten(f"{path}:{format_range(start, end)}" if start else path, 200)
    label = markdown_code(label or place.replace("]:", "] :"))  # Or the line could read as a link's definition.
    plain = "?plain=1" * path.lower().endswith((".md", ".markdown", ".rst"))
    lines = f"#L{start}" * bool(start) + f"-L{end}" * (end > start)
    return f"[{label}]({site_url}/blob/{commit}/{quote(path, errors='surrogateescape')}{plain}{lines})"


def fit_lines(lines: Sequence[str], room: int, rest: str = "- and {:,} more") -> list[str]:
    """As many whole lines as `room` bytes hold, and how many are left."""
    kept: list[str] = []
    for line in lines:
        if (room := room - len(line.encode()) - 1) < 0:
            return [*kept, rest.format(len(lines) - len(kept))]
        kept.append(line)
    return kept
