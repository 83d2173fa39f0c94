"""Finding text in a lessons file that is not read as a lesson, such as a table or prose, but seems meant as one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from review_loop.core.globs import Patterns
from review_loop.core.lessons.lesson import INTRODUCTION, KIND_BY_NAME, Kind, Lesson, Misreading, Problem, lesson_id
from review_loop.core.lessons.sections import ID, LESSON_HEADING, LessonSection, LessonsOutline, NumberedLine
from review_loop.core.lessons.values import KNOWN_FIELDS, field_name, guess_field, guess_kinds, read_scope, strip_markup
from review_loop.core.levels import Level
from review_loop.core.regexes import lazy_regex
from review_loop.core.text import shorten

_IMPORT_FIX = "run `review-loop lessons import {}` to draft lessons from it, and delete it once they are confirmed"
_CORE_FIELDS = frozenset({"scope", "kind", "why", "evidence"})
_BULLET = r"(?:[-*+\u2022]|\d+[.)])\s+"
_ITEM = lazy_regex(rf" ?{_BULLET}")
_LEAD = rf"[\s>#|]*(?:{_BULLET})?(?:<\w+>)*"
_LEADING_ID = lazy_regex(rf"{_LEAD}{ID}[*_`\]]*[\s:.|\u2013\u2014-]*")
_LABEL = lazy_regex(
    rf"(?:^{_LEAD}|(?<=[.;,|(])\s*)[*_`]*([^\W\d_]+(?:[ _-](?:by|to))?)[*_`]*"
    r" ?(?:[:=\uff1a]| [-\u2013\u2014] )(?:[*_]{1,2}(?=\s))?[ \t]*",
    re.MULTILINE,
)
_VALUE = lazy_regex(r"(?m).*(?:\n[ \t]+(?:- )?[^\s:]+$)*")  # The rest of a line, and any list under it.
_TABLE_RULE = lazy_regex(r"(?=.*\|)[\s|:]*-[\s|:-]*")
_PATH = lazy_regex(r"(?:[\w@.*\[\]-]+/)+[\w@.*\[\]-]*|[\w*-]+\.[A-Za-z]\w{1,5}\b")
_RULE_WORDS = lazy_regex(
    r"(?i)\b(?:never|must|always|do not|don.t|should|avoid|on purpose|deliberate\w*|intentional\w*|because|incident"
    r"|outage|broke|careful|ask|owns)\b"
)
_ORDER_WORDS = lazy_regex(r"(?i)\b(?:never|must|always|do not|don.t|on purpose)\b")
_ABOUT_THE_FILE = lazy_regex(r"(?i)\blessons?\b|\bthis (?:file|document|page)\b|review-loop|\byet\b")
_REMARK = lazy_regex(
    r"(?i)\b(?:yet|below|here|this (?:file|document|page)|review-loop|(?:add|record|write|no) (?:\w+ ){0,2}lessons?)\b"
)
_STRONG_ORDER_WORDS = lazy_regex(r"(?i)\b(?:never|always|do not|don.t|lessons? learn(?:ed|t))\b")
_CAUSE_WORDS = lazy_regex(r"(?i)\b(?:because|outage|broke|lesson \d+|lesson (?:we )?learn(?:ed|t))\b")
_HOW_TO = lazy_regex(
    r"(?i)\b(?:this (?:file|document|page)|review-loop|(?:add|record|write|new|each|every) (?:\w+ ){0,2}lessons?)\b"
)
_COPYRIGHT = lazy_regex(r"(?i)\W*(?:copyright\W+(?:c\W+)?\d{4}|\u00a9|SPDX-|licensed under\b)")
_RETIRED_WORDS = lazy_regex(
    r"(?i)(?:^|\||\b(?:was|is|been) )[\s*_(]*(?:retired|removed|deleted|superseded|withdrawn)\b"
)
_MAX_REMARK_WORDS = 30
_INTRODUCTION_WORDS = frozenset(INTRODUCTION.split())


@dataclass
class Passage:
    """A heading, a paragraph, a list item or a table's row, with any labelled lines that follow it."""

    line: int
    lines: list[str]
    form: str  # heading, item, row or text
    heading: str = ""  # The heading above the passage.
    lesson: str | None = None  # The id of the lesson that the passage is under.
    cells: Mapping[str, str] = field(default_factory=dict)  # For a table's row: the cells, by column.

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def id(self) -> str | None:
        match = _LEADING_ID.match(self.text)
        return lesson_id(int(match[1])) if match else None

    @property
    def fields(self) -> dict[str, str]:
        if self.cells:
            return {name: text for column, text in self.cells.items() if (name := guess_field(column)) and text}
        return _labelled_values(self.text)

    @property
    def statement(self) -> str:
        """The text without its id, its bullet or its fields."""
        if self.cells:
            others = [text for column, text in self.cells.items() if not guess_field(column)]
            return max([_LEADING_ID.sub("", each, count=1) for each in others] or self.cells.values(), key=len)
        text = self.text[: next((match.start() for match, _ in _labels(self.text)), None)]
        lead = _LEADING_ID.match(text) or re.match(_LEAD, text)
        return text[lead.end() if lead else 0 :].strip()

    @property
    def kind(self) -> Kind | None:
        return next(iter(guess_kinds(self.fields.get("kind", ""))), None)

    @property
    def paths(self) -> list[str]:
        scope = [word for each in read_scope([self.fields.get("scope", "")]) for word in each.split()]
        named = _PATH.findall(re.sub(r"\w+://\S+|\S{300,}|(?<![/*])\*\*(?![/*])", " ", self.text))
        return list(dict.fromkeys(filter(None, (each.rstrip(".") for each in (*scope, *named)))))


def _labelled_values(text: str) -> dict[str, str]:
    labels = list(_labels(text))
    ends = [*(match.start() for match, _ in labels[1:]), len(text)]
    return {name: text[match.end() : end].strip(" \n;,|") for (match, name), end in zip(labels, ends, strict=False)}


def _labels(text: str) -> Iterator[tuple[re.Match[str], str]]:
    return ((match, name) for match in _LABEL.finditer(text) if (name := guess_field(field_name(match[1]))))


def passages_of(lines: Sequence[NumberedLine], outline: LessonsOutline) -> list[Passage]:
    headings = {section.line: section for section in outline.sections[1:]}
    read = {at for section in outline.sections if section.id for each in section.fields for at in each.lines}
    read.update(line for line, section in headings.items() if section.id)
    hidden = outline.examples.union(_front_matter(lines))
    shown = [NumberedLine(line.number, "") if line.number in hidden else line for line in lines]
    others = [at for at, line in enumerate(shown) if line.text and line.number not in read]
    if all(_INTRODUCTION_WORDS.issuperset(shown[at].text.split()) for at in others):
        return []
    # The lessons after the last of these lines need not be split. Often that line is in the introduction.
    starts = (at for at in range(others[-1] + 1, len(shown)) if shown[at].number in headings and not shown[at - 1].text)
    del shown[next(starts, len(shown)) :]
    passages, section = list[Passage](), outline.sections[0]
    can_extend_last_passage = False
    for block in _split_passages(shown, headings):
        section = headings.get(block.line, section)
        if can_extend_last_passage and _adds_fields(block, passages[-1]):
            passages[-1].lines += block.lines
        elif block.line in read:
            can_extend_last_passage = False
        else:
            block.heading, block.lesson = section.title, section.id
            passages.append(block)
            can_extend_last_passage = block.form != "row" and (not section.id or bool(block.id))
    return passages


def _front_matter(lines: Sequence[NumberedLine]) -> list[int]:
    """The line numbers of the front matter. Lessons written as YAML between two `---` lines do not count."""
    if len(lines) < 3 or lines[0].text.rstrip() != "---" or not re.match(r"[\w-]+:", lines[1].text):
        return []
    end = next((at for at, line in enumerate(lines) if at and line.text.rstrip() in ("---", "...")), 0)
    fields = _labelled_values("\n".join(line.text for line in lines[:end]))
    return [] if fields.keys() & {"scope", "why"} else [line.number for line in lines[:end]]


def _adds_fields(block: Passage, passage: Passage) -> bool:
    is_labelled = block.form in ("item", "text") and any(match.start() == 0 for match, _ in _labels(block.text))
    return is_labelled and block.fields.keys().isdisjoint(passage.fields)


def _split_passages(lines: Sequence[NumberedLine], headings: Mapping[int, LessonSection]) -> list[Passage]:
    blocks, columns = list[Passage](), list[str]()
    follows_blank = True
    for at, line in enumerate(lines):
        number, text = line.number, line.text
        following = lines[at + 1].text if at + 1 < len(lines) else ""
        if not re.search(r"\w", text):
            columns = columns if text.strip() else []
            follows_blank = True
            continue
        if "|" in text and _TABLE_RULE.fullmatch(following):
            columns = [field_name(strip_markup(cell)) or str(index) for index, cell in enumerate(_cells(text))]
        elif columns and "|" in text:
            blocks.append(Passage(number, [text], "row", cells=dict(zip(columns, _cells(text), strict=False))))
        elif number in headings:
            blocks.append(Passage(number, [text], "heading"))
        elif _ITEM.match(text):
            blocks.append(Passage(number, [text], "item"))
        elif blocks and _continues(blocks[-1], text, follows_blank):
            blocks[-1].lines.append(text)
        else:
            blocks.append(Passage(number, [text], "text"))
        follows_blank = False
    return blocks


def _continues(block: Passage, text: str, follows_blank: bool) -> bool:
    if block.form in ("heading", "row") or _LEADING_ID.match(text):
        return False
    return not follows_blank or (block.form == "item" and text[0].isspace())


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def could_be_lessons(passages: Sequence[Passage], lessons: Sequence[Lesson]) -> list[Passage]:
    """Filter out titles, a table of contents, words about the file itself, and remarks under a lesson."""
    titles = {lesson.id: lesson.title for lesson in lessons}
    scopes = {lesson.id: lesson.scope for lesson in lessons}

    def could_be(passage: Passage, following: Passage | None) -> bool:
        if _is_index_entry(passage, titles) or (lessons and _is_legend(passage)):
            return False
        if passage.id in titles:
            return _has_fields(passage) and titles[passage.id] not in passage.text
        if _has_fields(passage) or passage.id:
            return True
        words = strip_markup(re.sub(r"<[^<>]*>", "", passage.text)).split()
        is_rule = bool(_RULE_WORDS.search(passage.text))
        if passage.lesson:
            if passage.form in ("item", "row"):
                return is_rule and bool(_code_paths(passage))
            scope = scopes.get(passage.lesson, Patterns(()))
            return bool(_STRONG_ORDER_WORDS.search(passage.text)) and not all(map(scope.matches, _code_paths(passage)))
        if passage.form == "heading":
            has_text = following is not None and following.form != "heading" and following.heading in passage.text
            is_statement = not lessons and len(words) > 3 and not passage.text.startswith("# ")
            return not has_text and (is_rule or is_statement)
        if passage.form == "row":
            return True
        is_substantial = len(words) > 2 or len(passage.text) > 20 or is_rule
        return is_substantial and not _INTRODUCTION_WORDS.issuperset(words) and not _is_about_the_file(passage)

    return [each for each, following in zip_longest(passages, passages[1:]) if could_be(each, following)]


def _is_index_entry(passage: Passage, titles: Mapping[str, str]) -> bool:
    """Whether the passage is a table's row for a lesson in the file, or a note that a lesson was retired."""
    cells = [strip_markup(cell) for cell in passage.cells.values()]
    ids = [lesson_id(int(match[1])) for cell in cells if (match := _LEADING_ID.match(cell))]
    if ids[:1] and ids[0] in titles:
        return True
    if cells:
        has_title = any(title and title in cells for title in titles.values())
        return has_title or bool(ids and _RETIRED_WORDS.search(passage.text))
    return bool(passage.id and _RETIRED_WORDS.match(passage.statement) and not passage.fields)


def _is_legend(passage: Passage) -> bool:
    """Whether the passage explains a kind or a field, or lists the kinds to choose from."""
    if not passage.cells:
        return len(guess_kinds(passage.fields.get("kind", ""))) > 2
    term = strip_markup(next(iter(passage.cells.values()))).lower()
    is_rule = _code_paths(passage) or _STRONG_ORDER_WORDS.search(passage.text)
    return term in KNOWN_FIELDS or (term in KIND_BY_NAME and not is_rule)


def _is_about_the_file(passage: Passage) -> bool:
    """Whether the passage is a short remark that names no code, such as "No lessons yet" or a copyright line."""
    text = passage.text
    is_remark = _COPYRIGHT.match(text) or (_ABOUT_THE_FILE.search(text) and _REMARK.search(text))
    is_short = len(text.split()) <= _MAX_REMARK_WORDS
    return bool(is_short and is_remark and not _RULE_WORDS.search(text) and not _code_paths(passage))


def _has_fields(passage: Passage) -> bool:
    named = _CORE_FIELDS & passage.fields.keys()
    if passage.form == "heading" and named - {"why"}:
        return True
    return len(named) > 1 and (not passage.lesson or bool(passage.id or passage.cells))


def _code_paths(passage: Passage) -> list[str]:
    documents = (".md", ".rst", ".txt", "review-loop.yml", "review-loop", "and/or")
    return [path for path in passage.paths if not path.endswith(documents)]


def _reads_as_a_lesson(passage: Passage) -> bool:
    """In a file with no lessons: whether the passage is surely a lesson, and not the file's introduction."""
    if _is_legend(passage) or _HOW_TO.search(passage.text):
        return False
    if passage.id or _has_fields(passage) or _ORDER_WORDS.search(f"{passage.heading} {passage.text}"):
        return True
    if _CAUSE_WORDS.search(passage.text):
        return True
    return bool(_code_paths(passage) and (passage.form != "text" or _RULE_WORDS.search(passage.text)))


def find_unread(passages: Sequence[Passage], lessons: Sequence[Lesson], name: str) -> Iterator[tuple[Misreading, bool]]:
    """Yield each passage that seems meant as a lesson, and whether that is certain.

    In a file that has real lessons, prose alone is taken for commentary.
    """
    for passage in could_be_lessons(passages, lessons):
        is_sure = _has_fields(passage) if lessons else _reads_as_a_lesson(passage)
        is_rule = passage.form == "row" or bool(_RULE_WORDS.search(f"{passage.heading} {passage.text}"))
        is_numbered = bool(passage.id) and (not passage.text[0].isalpha() or is_rule or ":" in passage.text[:12])
        is_titled = bool(_ORDER_WORDS.search(passage.heading)) and not passage.lesson
        is_order = (is_titled or (is_rule and _code_paths(passage))) and not _HOW_TO.search(passage.text)
        if lessons and not (is_sure or is_numbered or is_order):
            continue
        if _has_fields(passage) and passage.form == "heading" and not passage.id:
            text, fix = "this lesson has no id", "give it a heading such as `## L-012 Its title`"
        else:
            what = {"row": "row of a table", "item": "list item", "text": "paragraph"}.get(passage.form, "heading")
            text = f"this {what} is not read, since a lesson needs a heading such as `## L-012 Its title`"
            fix = _IMPORT_FIX.format(name) if is_sure else f"if it is meant as one, {_IMPORT_FIX.format(name)}"
        level = (passage.kind or Kind.NOTE).level_in_doubt
        problem, may_be_anywhere = Problem(passage.line, text, fix, name), is_sure or not _code_paths(passage)
        paths = passage.paths if is_sure or is_rule or is_numbered else _code_paths(passage)
        yield Misreading(problem, Patterns(paths), level, may_be_anywhere), is_sure


def find_loose_fields(lesson: Lesson, passages: Sequence[Passage]) -> Iterator[Misreading]:
    """Report fields that the lesson lacks, but that are typed under it in a form that is not read."""
    typed = [(each.line + at, text) for each in passages for at, text in enumerate(each.lines)]
    typed += [(each.lines.start + at, text) for each in lesson.fields for at, text in enumerate(each.value) if at]
    labels = ((line, match, field_name(match[1])) for line, text in typed if (match := _LABEL.match(text)))
    loose = {
        name: (line, match.string[match.end() :])
        for line, match, name in labels
        if name in KNOWN_FIELDS and not lesson.field(name)
    }
    if not loose:
        return
    kinds = [*guess_kinds(loose["kind"][1]), lesson.kind] if "kind" in loose else [lesson.kind]
    paths = Patterns([*lesson.scope.patterns, *(read_scope([loose["scope"][1]]) if "scope" in loose else ())])
    for name, (line, value) in loose.items():
        fix = f"make it a bullet of its own, not indented: `- {name}: {shorten(value, 40)}`"
        problem = Problem(line, f"{lesson.id} has a line `{name}` that is not read as a field", fix, lesson.file)
        yield Misreading(problem, paths, kinds[0].level_in_doubt if name in ("scope", "kind") else Level.LOW)


def find_file_in_fence(lines: Sequence[NumberedLine], outline: LessonsOutline, name: str) -> Iterator[Misreading]:
    """Report a file that is nothing but one code fence, as when a chat's answer is pasted whole."""
    filled = [line for line in lines if line.text.strip() and not _INTRODUCTION_WORDS.issuperset(line.text.split())]
    is_example = all(line.number in outline.examples for line in filled)
    is_fenced = is_example and filled and filled[0].text.startswith(("```", "~~~"))
    if is_fenced and any(LESSON_HEADING.match(line.text) for line in filled):
        problem = Problem(
            filled[0].number, "every lesson is inside a code fence, so none is read", "remove the fence", name
        )
        scopes = Passage(1, [line.text for line in filled], "text").paths
        yield Misreading(problem, Patterns(scopes), Kind.NOTE.level_in_doubt, may_be_anywhere=True)


def fenced_lessons(lines: Sequence[NumberedLine], outline: LessonsOutline, file: str) -> Iterator[Misreading]:
    """Report scopes in code fences, as Markdown, YAML or JSON. A fence with no prose around it is not an example."""
    prose = (line.text for line in lines if line.number not in outline.examples and not line.text.startswith("#"))
    is_sure = _INTRODUCTION_WORDS.issuperset(word for text in prose for word in text.split())
    for is_example, run in groupby(lines, lambda line: line.number in outline.examples):
        first, *rest = run
        if not (is_example and first.text.lstrip().startswith(("```", "~~~"))):
            continue
        text = "\n".join(line.text.replace('"', "") for line in rest)
        values = [(name, next(_VALUE.finditer(text, match.end()))[0].split("\n")) for match, name in _labels(text)]
        scope = [each for name, value in values if name == "scope" for each in read_scope(value)]
        kinds = [kind for name, value in values if name == "kind" for kind in guess_kinds(value[0])]
        if scope and len(_CORE_FIELDS.intersection(name for name, _ in values)) > 1:
            fix = "unless it is an example, write it outside the fence, under a heading such as `## L-012 Its title`"
            problem = Problem(
                first.number, "this code fence holds a lesson about real files, which is not read", fix, file
            )
            level = max(kind.level_in_doubt for kind in kinds or [Kind.NOTE])
            yield Misreading(problem, Patterns(each.strip("[]") for each in scope), level, may_be_anywhere=is_sure)
