"""Formatting lessons as the exported block, and placing that block among the team's own text in a file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.globs import Glob, Patterns, literal_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson
from review_loop.core.lessons.triggers.wording import triggers_in_words
from review_loop.core.masking import mask
from review_loop.core.output.escape import markdown_code, markdown_text
from review_loop.core.policy import exported_block
from review_loop.core.policy.exported_block import COPIED, END, HEADING, START
from review_loop.core.text import list_first
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.exporting.plan import ExportEntry

NOTICE = "(`review-loop lessons export` replaces this block)"
PREAMBLE = (
    f"{COPIED} Each holds only for its paths. Flag a change that goes against one, and cite its id. "
    "What a decision describes is on purpose. An exception excuses only what it names, and nothing after its date."
)
NO_LESSONS = f"No lesson from {LESSONS_FILE} is exported here."
# If space runs out, later kinds are left out. Leaving out an exception only makes review stricter (R13).
_IMPORTANCE = (Kind.INCIDENT, Kind.OWNER, Kind.DECISION, Kind.DOMAIN, Kind.CONVENTION, Kind.EXCEPTION, Kind.NOTE)


class BlockFrame(NamedTuple):
    before: str
    after: str
    newline: str
    indent: str = ""
    is_found: bool = False  # The file has a block already.

    def around(self, lines: Iterable[str]) -> str:
        block = "".join((self.indent + line if line else "") + self.newline for line in lines)
        return self.before + block + self.after


def usual_newline(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_final_newline(text: str, newline: str) -> str:
    return text if not text or text.endswith("\n") else text + newline


def frame_at_markers(text: str, name: str, markers: Sequence[exported_block.ExportMarker]) -> BlockFrame | None:
    if not markers:
        return None
    if [each.is_start for each in markers] != [True, False]:
        seen = (f"{'start' if each.is_start else 'end'} on line {_line_number(text, each.span[0])}" for each in markers)
        raise Failure(
            f"the export's markers in {name} are damaged or doubled ({list_first(seen, 6)}), so nothing was written.",
            f"leave one `{START}` comment and then one `{END}` comment, each alone on its line, "
            "or delete them with the lessons between them",
        )
    start, end = markers
    block = text[start.span[0] : end.span[1]]
    return BlockFrame(text[: start.span[0]], text[end.span[1] :], usual_newline(block), start.indent, is_found=True)


def unmarked_copy_error(where: str) -> Failure:
    return Failure(
        f"{where} has exported lessons with no markers around them, so nothing was written.",
        "delete that copy, which no export would keep up to date, and run this again",
    )


def markdown_frame(text: str, name: str) -> BlockFrame:
    """Find the block's place. A new block goes last, so that a tool that truncates the file keeps the team's text."""
    frame = frame_at_markers(text, name, exported_block.markdown_markers(text))
    for start, _ in exported_block.unmarked_copies(text):
        raise unmarked_copy_error(f"{name}, from line {_line_number(text, start)},")
    if frame:
        return frame._replace(indent="")
    newline = usual_newline(text)
    before = with_final_newline(text, newline)
    if before and not before.endswith(newline * 2):
        before += newline
    frame = BlockFrame(before, "", newline)
    if not exported_block.markdown_markers(frame.around(markdown_block(()))):
        raise Failure(f"{name} ends inside a code fence, so nothing was written.", "close the fence")
    return frame


def markdown_block(entries: Sequence[ExportEntry]) -> list[str]:
    body = [PREAMBLE, "", *(entry.line for entry in entries)] if entries else [NO_LESSONS]
    return [f"<!-- {START} {NOTICE} -->", "", HEADING, "", *body, "", f"<!-- {END} -->"]


def size_in_bytes(text: str) -> int:
    return len(_with_crlf(text).encode())


def size_in_characters(text: str) -> int:
    """In UTF-16 units, as JavaScript counts them. That is never fewer than Python's count."""
    return len(_with_crlf(text).encode("utf-16-le")) // 2


def _with_crlf(text: str) -> str:
    """Sizes are counted with CRLF, so that the same lessons fit in every checkout."""
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def export_entries(lessons: Iterable[Lesson], paths: Iterable[str]) -> list[ExportEntry]:
    dotted = sorted({path[: dot.end()] for path in paths for dot in re.finditer(r"\.[^/]*(?=/)", path)})
    entries = []
    for lesson in sorted(lessons, key=lambda each: (_IMPORTANCE.index(each.kind), len(each.id), each.id)):
        scope = Patterns(dict.fromkeys((*lesson.scope.patterns, *_pinned_outside_scope(lesson))))
        globs = (written for each in scope.included() for written in _minimatch_globs(each, dotted))
        entries.append(ExportEntry(lesson.id, _lesson_line(lesson), tuple(dict.fromkeys(globs))))
    return entries


def _pinned_outside_scope(lesson: Lesson) -> list[str]:
    return [literal_pattern(pin.path) for pin in lesson.pins if not lesson.scope.matches(pin.path)]


def _lesson_line(lesson: Lesson) -> str:
    """Format a lesson on one line, so that its text cannot act as a marker, heading or key."""
    facts = [f"{lesson.kind} until {lesson.expires}" if lesson.expires else lesson.kind, *_where_it_applies(lesson)]
    if lesson.folder:
        facts.append(f"from {markdown_code(lesson.file)}")
    if lesson.owners:
        facts.append(f"ask {_escape(' or '.join(lesson.owners))}")
    line = f"- **{lesson.id} {_escape(lesson.title)}** ({'; '.join(facts)}): {_escape(lesson.why)}"
    return re.sub(r"(?<=\s)@", r"\\@", line)  # In code spans too, since not every tool recognises them.


def _where_it_applies(lesson: Lesson) -> Iterator[str]:
    """The copy has no line numbers, so a pin stands for its whole file. That may not widen an exception."""
    is_exception = lesson.kind is Kind.EXCEPTION
    pinned = () if is_exception or lesson.triggers else _pinned_outside_scope(lesson)
    yield ", ".join(
        f"except {markdown_code(each[1:])}" if each.startswith("!") else markdown_code(each)
        for each in dict.fromkeys((*lesson.scope.patterns, *pinned))
    )
    if lesson.triggers:
        yield f"only where a change {mask(triggers_in_words(lesson.triggers))}"
    if lesson.triggers and lesson.pins and not is_exception:
        paths = dict.fromkeys(markdown_code(pin.path) for pin in lesson.pins)
        yield f"also where it edits the code that this lesson describes, in {', '.join(paths)}"


def _escape(text: str) -> str:
    """Agents read `@path` as an order to load that file, so `@` is escaped along with Markdown."""
    return markdown_text(one_line(text), lambda prose: re.sub(r"(?<![^\W_])@", r"\\@", prose))


def _minimatch_globs(glob: Glob, dotted_folders: Sequence[str]) -> Iterator[str]:
    """Convert a glob to minimatch syntax, widening what minimatch cannot express."""
    text = re.sub(r"(?:\*\*/)+", "**/", "/".join(glob.segments))
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    text = re.sub(r"[\\,{}\"]|^[!# ]| $", "?", text)
    text = re.sub(r"(?<=[*?+@!])\(+", lambda found: "?" * len(found[0]), text)
    if text == "**/*" or text.endswith("/**/*"):
        yield text.removesuffix("/*")
        return
    if glob.itself:
        yield text
    is_file = glob.itself and "." in text.rpartition("/")[2]
    if not is_file or any(map(glob._replace(inside=False).matches, dotted_folders)):
        yield f"{text}/**".lstrip("/")
