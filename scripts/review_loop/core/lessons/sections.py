"""The structure of the lessons file: its headings, the bullets under each, and any merge conflicts."""

import re
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from review_loop.core.lessons.lesson import LessonField, Problem, lesson_id
from review_loop.core.lessons.values import field_name, strip_markup
from review_loop.core.markdown import OutlineBlock, blocks_of, parse_markdown, plain_blocks
from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from markdown_it.token import Token

ID = r"[*_`\[]*[Ll][-\u2010-\u2015]?(\d{1,9})(?![^\W_])"
LESSON_HEADING = re.compile(rf"^ {{0,3}}#{{1,6}}[ \t\xa0]*{ID}", re.MULTILINE)
_TITLE = lazy_regex(rf"{ID}[*_`\]]*(?:\s*[:\uff1a\u2013\u2014]|\.|\s*[.-](?=\s))?\s*(.*)", re.DOTALL)
_FIELD = lazy_regex(
    r"\s*(?:[-*+]|\d+[.)])\s+([*_`]{0,3})([^\W\d_][\w \xa0-]{0,40}?)(?:\1\s*[:\uff1a]|\s*[:\uff1a]\1) ?"
)
_HEADING_WITH_NO_SPACE = lazy_regex(r"^(#+)(?=[Ll]-\d)")
_CONFLICT_MARKER = lazy_regex(r"(<{7}|\|{7}|>{7})(?: .*)?|(={7})\s*")
_MAX_REPARSES = 10


class NumberedLine(Struct, frozen=True, gc=False):
    number: int
    text: str


class LessonSection(NamedTuple):
    """A heading and its fields. `id` is None if the heading is not a lesson's."""

    id: str | None
    title: str
    line: int
    fields: list[LessonField]


class LessonsOutline(NamedTuple):
    sections: list[LessonSection]
    problems: list[Problem]
    examples: set[int]  # The numbers of the lines in code fences and comments.


def numbered_lines(text: str) -> list[NumberedLine]:
    return list(map(NumberedLine, count(1), text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))


def read_sections(lines: Sequence[NumberedLine]) -> LessonsOutline:
    outline = LessonsOutline([LessonSection(None, "", 1, [])], [], set())
    sections = outline.sections
    for block in _find_blocks(lines, outline):
        title, start, stop = block.heading, block.start, block.stop
        if title is not None:
            match = _TITLE.match(title)
            identifier = lesson_id(int(match[1])) if match else None
            sections.append(LessonSection(identifier, _title(match[2] if match else title), lines[start].number, []))
        elif field := _field(lines[start:stop]):
            sections[-1].fields.append(field)
        elif (fields := sections[-1].fields) and _continues_field(fields[-1], lines[start]):
            more = _without_trailing_blanks(lines[start:stop])
            fields[-1] = fields[-1]._replace(
                lines=range(fields[-1].lines.start, more[-1].number + 1),
                value=(*fields[-1].value, *(line.text for line in more)),
            )
    return outline


def _continues_field(field: LessonField, line: NumberedLine) -> bool:
    """Whether a bullet continues this field: a why that wraps before `2024.`, or a list that is not indented."""
    return field.lines.stop == line.number and (field.name == "why" or not field.value[0].strip())


def _without_trailing_blanks(lines: Sequence[NumberedLine]) -> Sequence[NumberedLine]:
    while not lines[-1].text.strip():
        lines = lines[:-1]
    return lines


def _title(text: str) -> str:
    title = " ".join(text.split())
    return strip_markup(title) if title.count("**") == 1 and title.endswith("**") else title


def _field(lines: Sequence[NumberedLine]) -> LessonField | None:
    match = _FIELD.match(lines[0].text)
    if not match:
        return None
    value: tuple[str, ...] = (lines[0].text[match.end() :],)
    if len(lines) > 1:
        lines = _without_trailing_blanks(lines)
        value += tuple(line.text for line in lines[1:])
    return LessonField(field_name(match[2]), range(lines[0].number, lines[-1].number + 1), match.end(), value)


def _find_blocks(lines: Sequence[NumberedLine], outline: LessonsOutline) -> list[OutlineBlock]:
    """Find the headings and bullets, and add any problems and examples to `outline`."""
    # Pasted text brings no-break spaces, and `##L-003` is meant as a heading. Values come from the lines as typed.
    texts = [line.text.replace("\xa0", " ") for line in lines]
    texts = [_HEADING_WITH_NO_SPACE.sub(r"\1 ", text) if "#L" in text or "#l" in text else text for text in texts]
    if (blocks := plain_blocks(texts)) is not None:
        return blocks
    for _ in range(_MAX_REPARSES):
        tokens = parse_markdown(texts)
        unclosed = [token for token in tokens if token.level == 0 and _hides_lessons(token, texts)]
        if not unclosed:
            break
        for token in unclosed:
            assert token.map
            if _is_example(token):
                what = "code fence" if token.type == "fence" else "HTML comment"
                outline.problems.append(Problem(lines[token.map[0]].number, f"this {what} is never closed", "close it"))
            texts[token.map[0]] = ""
    spans = (token.map for token in tokens if _is_example(token))
    outline.examples.update(line.number for span in spans if span for line in lines[slice(*span)])
    return blocks_of(tokens)


def _is_example(token: "Token") -> bool:
    return token.type == "fence" or (token.type == "html_block" and token.content.lstrip().startswith("<!--"))


def _hides_lessons(token: "Token", texts: list[str]) -> bool:
    """Whether an unclosed fence or comment, or a tag with no blank line after it, swallows a lesson's heading."""
    if token.type not in ("fence", "html_block") or not token.map or not LESSON_HEADING.search(token.content):
        return False
    if token.type == "fence":
        return not texts[token.map[1] - 1].strip().startswith(token.markup)
    return "-->" not in token.content


class ConflictSides(NamedTuple):
    ours: list[NumberedLine]
    theirs: list[NumberedLine]
    markers: list[int]  # The first line of each conflict.
    is_balanced: bool


def split_conflicts(lines: Sequence[NumberedLine]) -> ConflictSides:
    ours, theirs, markers, is_in_order = [], [], [], True
    inside = ""  # The first character of the last marker, within a conflict.
    for line in lines:
        match = _CONFLICT_MARKER.fullmatch(line.text) if line.text[:1] in "<|>=" else None
        # Outside a conflict, a row of equals signs underlines a heading.
        if match and (inside or not match[2]):
            sign = line.text[0]
            if not inside:
                markers.append(line.number)
            is_in_order &= inside + sign in ("<", "<|", "<=", "|=", "=>")
            inside = "" if sign == ">" else sign
            continue
        if inside in ("", "<"):
            ours.append(line)
        if inside in ("", "="):
            theirs.append(line)
    return ConflictSides(ours, theirs, markers, is_in_order and not inside)
