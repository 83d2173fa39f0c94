"""A report in each format."""

import json
import textwrap
from collections.abc import Callable, Iterator, Sequence

from review_loop.core.masking import mask_record
from review_loop.core.output.document import SCHEMA_VERSION, Document
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection

FORMATS = ("text", "json", "markdown")
WIDTH = 100
SCREEN = 24
MOST_CHARACTERS = 18_000  # Agents' hosts cut longer output.
_MOST_CODE_LINES = 12
_LABEL = 12


def render(report: Report, form: str, *, whole: bool = False) -> str:
    if form == "json":
        document = report.document
        values = (
            document.to_json() if isinstance(document, Document) else {"schema_version": SCHEMA_VERSION, **document}
        )
        return json.dumps(mask_record(values), indent=2)
    report = mask_record(report._replace(document={}))
    if whole:
        return _text(report, None) if form == "text" else _markdown(report, None)
    if form == "text" and report.one_screen:
        return _fit(report, _screen, lambda text: text.count("\n") < SCREEN)
    return _fit(report, _text if form == "text" else _markdown, lambda text: len(text) <= MOST_CHARACTERS)


Shown = Sequence[int] | None  # How many items of each section; None for all.


def _fit(report: Report, layout: Callable[[Report, Shown], str], fits: Callable[[str], bool]) -> str:
    """Take items from the longest section until the text fits. A section with no `rest` keeps all of its own."""
    shown = [min(len(section.items), 400) if section.rest else len(section.items) for section in report.sections]
    while not fits(text := layout(report, shown)):
        can_shrink = [index for index, section in enumerate(report.sections) if section.rest and shown[index] > 1]
        if not can_shrink:
            break
        with_spare = [at for at in can_shrink if shown[at] > len(report.sections[at].items) - report.sections[at].spare]
        longest = max(with_spare or can_shrink, key=lambda index: (shown[index], index))
        shown[longest] -= max(1, shown[longest] // 10)
    return text


def _sections(report: Report, shown: Shown) -> Iterator[tuple[ReportSection, Sequence[ReportItem], str]]:
    for index, section in enumerate(report.sections):
        items = section.items[: shown[index]] if shown else section.items
        left = len(section.items) - len(items)
        if items:
            yield section, items, f"and {left:,} more: {section.rest}" if left else ""


def _wrap(text: str, first: str, rest: str, most: int | None = None) -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        max_lines=most,
        placeholder=" ...",
        break_long_words=most is not None,
        break_on_hyphens=False,
    )


def _joined(item: ReportItem) -> str:
    return f"{item.lead}  {item.text}".strip()


def _screen(report: Report, shown: Shown) -> str:
    """Titles stand in a margin and long items are cut, to leave the lines for what matters."""
    margin = " " * _LABEL
    lines = [
        *_wrap(report.headline, "", "  "),
        *(line for text in report.about for line in _wrap(text, "", "  ", 2)),
        "",
    ]
    for section, items, rest in _sections(report, shown):
        body = []
        for item in items:
            most = 2 + len(item.lead) // (WIDTH - 2 * _LABEL)
            body += _wrap(
                " ".join([_joined(item), *(" ".join(each.split()) for each in item.details)]),
                margin,
                f"{margin}  ",
                most,
            )
        body += [margin + rest] * bool(rest)
        lines += [section.title.ljust(_LABEL) + body[0][_LABEL:], *body[1:]]
    return "\n".join([*lines, *_wrap(report.next_step, "Next".ljust(_LABEL), margin)])


def _text(report: Report, shown: Shown) -> str:
    lines = [line for text in (report.headline, *report.about) for line in _wrap(text, "", "  ")]
    for section, items, rest in _sections(report, shown):
        lines += ["", section.title] if section.title else [""]
        for item in items:
            lines += _wrap(_joined(item), "  ", "    ")
            lines += [
                line for detail in item.details for part in detail.split("\n") for line in _wrap(part, "    ", "      ")
            ]
            lines += [f"    {printable(item.command)}"] * bool(item.command)
            lines += [*[""] * bool(item.text and item.block), *map(printable, item.block)]
            for code in item.code:
                lines += [
                    f"    {printable(code.label)}:",
                    *(f"    | {line}".rstrip() for line in _code_lines(code, shown)),
                ]
        lines += [f"  {rest}"] * bool(rest)
    return "\n".join([*lines, "", f"Next: {printable(report.next_step)}"])


def _markdown(report: Report, shown: Shown) -> str:
    lines = [
        f"## {markdown_text(report.headline)}",
        *(line for text in report.about for line in ("", markdown_text(text))),
    ]
    for section, items, rest in _sections(report, shown):
        lines += ["", f"### {section.title}", ""] if section.title else [""]
        for item in items:
            bullet = " ".join(filter(None, ("-", item.lead and markdown_code(item.lead), markdown_text(item.text))))
            lines += [] if item.block and bullet == "-" else [bullet]
            if item.block:
                fence = backticks("\n".join(item.block), 3)
                lines += [fence, *map(printable, item.block), fence]
            lines += [f"  - {markdown_text(' '.join(detail.split()))}" for detail in item.details]
            lines += [f"  - {markdown_code(item.command)}"] * bool(item.command)
            for code in item.code:
                body = _code_lines(code, shown)
                fence = backticks("\n".join(body), 3)
                lines += [f"  - {markdown_text(code.label)}:", *(f"    {line}" for line in (fence, *body, fence))]
        lines += [f"- {markdown_text(rest)}"] * bool(rest)
    return "\n".join([*lines, "", f"**Next:** {markdown_text(report.next_step)}"])


def _code_lines(code: CodeBlock, shown: Shown) -> list[str]:
    if shown is None:
        return [printable(line.expandtabs(4)) for line in code.lines]
    skipped = max(0, min(code.focus - 3, len(code.lines) - _MOST_CODE_LINES))
    lines = [printable(line.expandtabs(4))[:200] for line in code.lines[skipped : skipped + _MOST_CODE_LINES]]
    left = len(code.lines) - skipped - len(lines)
    return [f"... {skipped:,} above"] * bool(skipped) + lines + [f"... and {left:,} more"] * bool(left)
