"""Decision records, in Nygard's form or MADR's. Each is one draft."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from review_loop.core.lessons.lesson import Kind
from review_loop.core.lessons.values import read_people
from review_loop.core.policy.exported_block import without_export
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, draft_id
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import MarkdownBlock, blocks, plain, split_front_matter, without_comments
from review_loop.lessons.importing.wording import EVERYWHERE, KnownPaths, lasting_words, title_of

_NUMBER = re.compile(
    r"(?i)^\W*(?:(?:ADR|decision record)[\s#-]*\d*\]?[\s.:\u2013\u2014-]+|\d+\s*[.:)\u2013\u2014-]\s+|0\d+ )"
)
_DECISION = re.compile(r"(?:the |our )?decisions?(?: outcome| made| taken)?|outcome|proposal")
_OVER = r"super[sc]eded|replaced|rejected|deprecated|withdrawn|obsolete|abandoned|declined|retired|reverted"
_OPEN = r"proposed|draft|pending|in review|under review|on hold|deferred|not (?:yet )?(?:accepted|approved|decided)"
_STANDS = r"accepted|approved|adopted|implemented|decided|active|done"
_STATUS = re.compile(rf"\b(?:(?P<over>{_OVER})|(?P<open>{_OPEN})|{_STANDS})\b")
_IN_PART = re.compile(r"\b(?:partly|partially|in part)\b")
_MOST_PATHS = 8


def is_record(text: str) -> bool:
    front, body = split_front_matter(text)
    found = list(blocks(body))
    sections = _sections(found)
    if next((_name(block.text) for block in found if block.level), "") == "decisions":  # The list of them.
        return False
    has_context = any(name.startswith("context") for name in sections)
    return bool(_decision(sections) is not None or (has_context and _field("status", front, sections)))


def read_record(document: ImportedFile, places: KnownPaths) -> Iterator[ImportItem]:
    front, body = split_front_matter(without_export(document.text))
    found = list(blocks(without_comments(body)))
    sections, stem = _sections(found), posixpath.splitext(posixpath.basename(document.name))[0]
    first = next((block for block in found if block.kind == "heading"), None)
    is_title = first and _name(first.text) not in ("status", "context", "decision", "context and problem statement")
    heading = first.text if first and is_title else front.get("title", "").strip("\"'")
    title = _NUMBER.sub("", plain(heading)) or re.sub(r"^\d+|[-_]", " ", stem).strip() or stem
    identity = draft_id("adr", *re.findall(r"\d+", stem)[:1], lasting_words(title))  # A successor may keep the title.
    status = plain(re.sub(r"~~.*?~~", "", _field("status", front, sections))).strip("\"'")
    decision = _decision(sections)
    if re.fullmatch(r"(?i)[\W\d_x]*(?:m?adr[-_ ])?template(?:[-_](?:bare|minimal))*", stem) or "{" in title[:1]:
        yield NotImported(document.name, "it is a template")
    elif fault := _not_in_force(status.lower(), _field(r"super[sc]eded[ _-]by", front, sections)):
        yield NotImported(document.name, f'{fault}: "{shorten(status or title, 100)}"', withdraws=identity)
    else:
        scope = places.named_in(decision or "") or places.named_in(body)
        scope = scope if len(scope) <= _MOST_PATHS else ()
        people = _field("deciders?|decision[ _-]makers?|authors?", front, sections)
        ask = read_people(re.sub(r"[\[\]\"']", "", re.sub(r"(?m)^\s*- |\n", ",", people)))
        doubt = "" if re.fullmatch(_STANDS, status.lower().rstrip(".")) else f'its status is "{shorten(status, 80)}". '
        question = f"{doubt if status else 'it has no status. '}Does it still hold, for which code, and why?"
        source = DraftSource(document.format.value, document.name, decision or "")
        yield DraftLesson(
            identity, title_of(title), Kind.DECISION, source, scope or EVERYWHERE, (), tuple(ask[:3]), question
        )


def _not_in_force(status: str, successor: str) -> str:
    first = _STATUS.search(status)
    is_replaced = re.search(r"(?:super[sc]eded|replaced|deprecated) by\b(?!:? *(?:none|n/a|-|$))", status)
    has_successor = re.search(r"\d", successor)
    if (is_replaced or has_successor or (first and first["over"])) and not _IN_PART.search(status):
        return "it is no longer in force" if "rejected" not in status else "it was rejected"
    return "it is not decided yet" if first and first["open"] else ""


def _name(heading: str) -> str:
    return re.sub(r"^[\W\d_]+|[\W_]+$", "", plain(heading)).lower()


def _sections(found: Sequence[MarkdownBlock]) -> dict[str, str]:
    """The text under each heading, with that under its subheadings. "" is all that comes before the second."""
    headings = [at for at, block in enumerate(found) if block.kind == "heading"]
    sections = {"": "\n".join(block.text for block in found[: headings[1] if len(headings) > 1 else None])}
    for at in headings:
        if (name := _name(found[at].text)) not in sections:
            stop = next((x for x in range(at + 1, len(found)) if 0 < found[x].level <= found[at].level), None)
            sections[name] = "\n\n".join(block.text for block in found[at + 1 : stop])
    return sections


def _decision(sections: Mapping[str, str]) -> str | None:
    return next((text for name, text in sections.items() if _DECISION.fullmatch(name)), None)


def _field(name: str, front: Mapping[str, str], sections: Mapping[str, str]) -> str:
    """From the front matter, a section, or a line or table row near the top."""
    for values in (front, sections):
        if value := next((value for key, value in values.items() if re.fullmatch(name, key)), ""):
            return value
    top = "\n".join([sections[""], sections.get("metadata", ""), *sections])
    line = re.search(rf"(?im)^[ |*_-]*(?:{name})[ *_]*[:|][ *_]*(.*)", top)
    return line[1].strip("| ") if line else ""
