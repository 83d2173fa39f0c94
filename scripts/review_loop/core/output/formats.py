"""Rendering a report as text, Markdown or JSON. Text and Markdown are cut to fit, unless the user asks for all."""

import json
import textwrap
from collections.abc import Callable, Iterator, Sequence

from review_loop.core.masking import mask_record
from review_loop.core.output.document import Document
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection

FORMATS = ("text", "json", "markdown")
WIDTH = 100
_SCREEN_LINES = 24
MAX_CHARACTERS = 18_000  # Agents' hosts cut longer output.
_MAX_CODE_LINES = 12
_MARGIN_WIDTH = 12


def render(report: Report, form: str, *, whole: bool = False) -> str:
    if form == "json":
        return json.dumps(mask_record(report.document.to_json()), indent=2)
    report = mask_record(report._replace(document=Document()))  # The document is not shown, and is slow to mask.
    if whole:
        return _full_text(report, None) if form == "text" else _markdown(report, None)
    if form == "text" and report.one_screen:
        return _fit(report, _compact_text, lambda text: text.count("\n") < _SCREEN_LINES)
    return _fit(report, _full_text if form == "text" else _markdown, lambda text: len(text) <= MAX_CHARACTERS)


_ItemCounts = Sequence[int] | None  # How many items to show of each section, or None for all.


def _fit(report: Report, layout: Callable[[Report, _ItemCounts], str], fits: Callable[[str], bool]) -> str:
    """Drop items from the longest section until the text fits. A section with no `rest` keeps all its items."""
    sections = report.sections
    counts = [min(len(section.items), 400) if section.rest else len(section.items) for section in sections]
    while not fits(text := layout(report, counts)):
        can_shrink = [index for index, section in enumerate(sections) if section.rest and counts[index] > 1]
        if not can_shrink:
            break
        with_spare = [at for at in can_shrink if counts[at] > len(sections[at].items) - sections[at].spare]
        longest = max(with_spare or can_shrink, key=lambda index: (counts[index], index))
        counts[longest] -= max(1, counts[longest] // 10)
    return text


def _visible_sections(report: Report, counts: _ItemCounts) -> Iterator[tuple[ReportSection, Sequence[ReportItem], str]]:
    """Yield each section that has items to show, those items, and a line about any that are left out."""
    for index, section in enumerate(report.sections):
        items = section.items[: counts[index]] if counts else section.items
        hidden = len(section.items) - len(items)
        if items:
            yield section, items, f"and {hidden:,} more: {section.rest}" if hidden else ""


def _wrap(text: str, first_indent: str, indent: str, max_lines: int | None = None) -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        max_lines=max_lines,
        placeholder=" ...",
        break_long_words=max_lines is not None,
        break_on_hyphens=False,
    )


def _lead_and_text(item: ReportItem) -> str:
    return f"{item.lead}  {item.text}".strip()


def _compact_text(report: Report, counts: _ItemCounts) -> str:
    """Lay a report out for one screen: titles stand in the left margin, and long items are cut."""
    margin = " " * _MARGIN_WIDTH
    about = [line for text in report.about for line in _wrap(text, "", "  ", 2)]
    lines = [*_wrap(report.headline, "", "  "), *about, ""]
    for section, items, rest in _visible_sections(report, counts):
        body = []
        for item in items:
            max_lines = item.lines + len(item.lead) // (WIDTH - 2 * _MARGIN_WIDTH)
            text = " ".join([_lead_and_text(item), *(" ".join(detail.split()) for detail in item.details)])
            body += _wrap(text, margin, f"{margin}  ", max_lines)
        if rest:
            body.append(margin + rest)
        lines += [section.title.ljust(_MARGIN_WIDTH) + body[0][_MARGIN_WIDTH:], *body[1:]]
    return "\n".join([*lines, *_wrap(report.next_step, "Next".ljust(_MARGIN_WIDTH), margin)])


def _full_text(report: Report, counts: _ItemCounts) -> str:
    lines = [line for text in (report.headline, *report.about) for line in _wrap(text, "", "  ")]
    for section, items, rest in _visible_sections(report, counts):
        lines += ["", section.title] if section.title else [""]
        for item in items:
            lines += _wrap(_lead_and_text(item), "  ", "    ")
            for paragraph in "\n".join(item.details).split("\n"):
                lines += _wrap(paragraph, "    ", "      ")
            if item.command:
                lines.append(f"    {printable(item.command)}")
            if item.text and item.block:
                lines.append("")
            lines += map(printable, item.block)
            for code in item.code:
                lines.append(f"    {printable(code.label)}:")
                lines += [f"    | {line}".rstrip() for line in _code_lines(code, counts)]
        if rest:
            lines.append(f"  {rest}")
    return "\n".join([*lines, "", f"Next: {printable(report.next_step)}"])


def _markdown(report: Report, counts: _ItemCounts) -> str:
    lines = [f"## {markdown_text(report.headline)}", *(f"\n{markdown_text(text)}" for text in report.about)]
    for section, items, rest in _visible_sections(report, counts):
        lines += ["", f"### {section.title}", ""] if section.title else [""]
        for item in items:
            bullet = " ".join(filter(None, ("-", item.lead and markdown_code(item.lead), markdown_text(item.text))))
            if bullet != "-" or not item.block:
                lines.append(bullet)
            if item.block:
                fence = backticks("\n".join(item.block), 3)
                lines += [fence, *map(printable, item.block), fence]
            lines += [f"  - {markdown_text(' '.join(detail.split()))}" for detail in item.details]
            if item.command:
                lines.append(f"  - {markdown_code(item.command)}")
            for code in item.code:
                body = _code_lines(code, counts)
                fence = backticks("\n".join(body), 3)
                fenced = fence + code.language, *body, fence
                lines += [f"  - {markdown_text(code.label)}:", *(f"    {line}" for line in fenced)]
        if rest:
            lines.append(f"- {markdown_text(rest)}")
    return "\n".join([*lines, "", f"**Next:** {markdown_text(report.next_step)}"])


def _code_lines(code: CodeBlock, counts: _ItemCounts) -> list[str]:
    if counts is None:
        return [printable(line.expandtabs(4)) for line in code.lines]
    lines = [printable(line.expandtabs(4))[:200] for line in code.lines[:_MAX_CODE_LINES]]
    if below := len(code.lines) - len(lines):
        lines.append(f"... and {below:,} more")
    return lines
