"""Importing decision records, in Nygard's form or MADR's. Each record is one draft."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from review_loop.core.lessons.lesson import Kind
from review_loop.core.lessons.scopes import PathIndex
from review_loop.core.lessons.values import read_people
from review_loop.core.policy.exported_block import without_export
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, draft_id
from review_loop.lessons.importing import markdown
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import MarkdownBlock, plain_text, split_front_matter
from review_loop.lessons.importing.wording import EVERYWHERE, guess_title, named_paths, normalised_words

_NUMBER = re.compile(
    r"(?i)^\W*(?:(?:ADR|decision record)[\s#-]*\d*\]?[\s.:\u2013\u2014-]+|\d+\s*[.:)\u2013\u2014-]\s+|0\d+ )"
)
_DECISION = re.compile(r"(?:the |our )?decisions?(?: outcome| made| taken)?|outcome|proposal")
_ENDED = r"super[sc]eded|replaced|rejected|deprecated|withdrawn|obsolete|abandoned|declined|retired|reverted"
_OPEN = r"proposed|draft|pending|in review|under review|on hold|deferred|not (?:yet )?(?:accepted|approved|decided)"
_IN_FORCE = r"accepted|approved|adopted|implemented|decided|active|done"
_STATUS = re.compile(rf"\b(?:(?P<over>{_ENDED})|(?P<open>{_OPEN})|{_IN_FORCE})\b")
_IN_PART = re.compile(r"\b(?:partly|partially|in part)\b")
_MAX_PATHS = 8
_SECTION_NAMES = ("status", "context", "decision", "context and problem statement")


def is_decision_record(text: str) -> bool:
    front, body = split_front_matter(text)
    blocks = list(markdown.split_blocks(body))
    sections = _sections(blocks)
    if next((_heading_name(block.text) for block in blocks if block.level), "") == "decisions":  # An index of records.
        return False
    has_context = any(name.startswith("context") for name in sections)
    return bool(_decision(sections) is not None or (has_context and _field("status", front, sections)))


def read_decision_record(file: ImportedFile, index: PathIndex) -> Iterator[ImportItem]:
    front, body = split_front_matter(without_export(file.text))
    blocks = list(markdown.split_blocks(markdown.strip_comments(body)))
    sections, stem = _sections(blocks), posixpath.splitext(posixpath.basename(file.name))[0]
    first = next((block for block in blocks if block.kind == "heading"), None)
    is_title = first and _heading_name(first.text) not in _SECTION_NAMES
    heading = first.text if first and is_title else front.get("title", "").strip("\"'")
    title = _NUMBER.sub("", plain_text(heading)) or re.sub(r"^\d+|[-_]", " ", stem).strip() or stem
    # The record's number is part of the id, since its successor may keep the title.
    identifier = draft_id("adr", *re.findall(r"\d+", stem)[:1], normalised_words(title))
    status = plain_text(re.sub(r"~~.*?~~", "", _field("status", front, sections))).strip("\"'")
    decision = _decision(sections)
    if re.fullmatch(r"(?i)[\W\d_x]*(?:m?adr[-_ ])?template(?:[-_](?:bare|minimal))*", stem) or "{" in title[:1]:
        yield NotImported(file.name, "it is a template")
    elif fault := _why_not_in_force(status.lower(), _field(r"super[sc]eded[ _-]by", front, sections)):
        yield NotImported(file.name, f'{fault}: "{shorten(status or title, 100)}"', withdraws=identifier)
    else:
        scope = named_paths(decision or "", index) or named_paths(body, index)
        scope = scope if 0 < len(scope) <= _MAX_PATHS else EVERYWHERE
        people = _field("deciders?|decision[ _-]makers?|authors?", front, sections)
        ask = read_people(re.sub(r"[\[\]\"']", "", re.sub(r"(?m)^\s*- |\n", ",", people)))
        question = "Does it still hold, for which code, and why?"
        if not re.fullmatch(_IN_FORCE, status.lower().rstrip(".")):
            question = (f'its status is "{shorten(status, 80)}". ' if status else "it has no status. ") + question
        source = DraftSource(file.format.value, file.name, decision or "")
        title = guess_title(title)
        yield DraftLesson(identifier, title, Kind.DECISION, source, scope, ask=tuple(ask[:3]), question=question)


def _why_not_in_force(status: str, successor: str) -> str:
    first = _STATUS.search(status)
    is_replaced = re.search(r"(?:super[sc]eded|replaced|deprecated) by\b(?!:? *(?:none|n/a|-|$))", status)
    has_successor = re.search(r"\d", successor)
    if (is_replaced or has_successor or (first and first["over"])) and not _IN_PART.search(status):
        return "it is no longer in force" if "rejected" not in status else "it was rejected"
    return "it is not decided yet" if first and first["open"] else ""


def _heading_name(heading: str) -> str:
    return re.sub(r"^[\W\d_]+|[\W_]+$", "", plain_text(heading)).lower()


def _sections(blocks: Sequence[MarkdownBlock]) -> dict[str, str]:
    """Map each heading to all the text under it. The key "" holds everything before the second heading."""
    headings = [at for at, block in enumerate(blocks) if block.kind == "heading"]
    sections = {"": "\n".join(block.text for block in blocks[: headings[1] if len(headings) > 1 else None])}
    for at in headings:
        if (name := _heading_name(blocks[at].text)) not in sections:
            stop = next((later for later in headings if later > at and blocks[later].level <= blocks[at].level), None)
            sections[name] = "\n\n".join(block.text for block in blocks[at + 1 : stop])
    return sections


def _decision(sections: Mapping[str, str]) -> str | None:
    return next((text for name, text in sections.items() if _DECISION.fullmatch(name)), None)


def _field(name: str, front: Mapping[str, str], sections: Mapping[str, str]) -> str:
    """Find a value in the front matter, a section, or a line or table row near the top. `name` is a regex."""
    for values in (front, sections):
        if value := next((value for key, value in values.items() if re.fullmatch(name, key)), ""):
            return value
    top = "\n".join([sections[""], sections.get("metadata", ""), *sections])
    line = re.search(rf"(?im)^[ |*_-]*(?:{name})[ *_]*[:|][ *_]*(.*)", top)
    return line[1].strip("| ") if line else ""
