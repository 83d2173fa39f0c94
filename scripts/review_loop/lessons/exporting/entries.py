"""Converting a lesson to the line of Markdown and the globs that other tools read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from review_loop.core.globs import Glob, Patterns, literal_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson
from review_loop.core.output.escape import markdown_code, markdown_text
from review_loop.core.policy.exported_block import COPIED, END, HEADING, START
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.exporting.plan import ExportEntry

# What a reviewer can least afford to miss comes first. Without an exception, it only says more (R13).
_IMPORTANCE = (Kind.INCIDENT, Kind.OWNER, Kind.DECISION, Kind.DOMAIN, Kind.CONVENTION, Kind.EXCEPTION, Kind.NOTE)
PREAMBLE = (
    f"{COPIED} Each holds only for its paths. Flag a change that goes against one, and cite its id. "
    "What a decision describes is on purpose. An exception excuses only what it names, and nothing after its date."
)
NO_LESSONS = f"No lesson from {LESSONS_FILE} is exported here."
_LINE = re.compile(r"(?m)^ *(- \*\*(L-\d+)\b.*?)\r?$")
_GENERATED_LINE = re.compile(
    r"""^(?:- \*\*L-\d|- path:|instructions: \|$|applyTo *:|---$|["']?(?:reviews|path_instructions)["']? *:)|"""
    + "|".join(map(re.escape, (START, END, HEADING, COPIED, NO_LESSONS)))
)


def export_entries(lessons: Iterable[Lesson], paths: Iterable[str]) -> list[ExportEntry]:
    """The most important kinds come first, and within a kind the oldest lesson."""
    dotted = sorted({path[: dot.end()] for path in paths for dot in re.finditer(r"\.[^/]*(?=/)", path)})
    entries = []
    for lesson in sorted(lessons, key=lambda each: (_IMPORTANCE.index(each.kind), len(each.id), each.id)):
        pinned = (literal_pattern(pin.path) for pin in lesson.pins if not lesson.scope.matches(pin.path))
        scope = Patterns(dict.fromkeys((*lesson.scope.patterns, *pinned)))
        globs = (written for each in scope.included() for written in _minimatch_globs(each, dotted))
        entries.append(ExportEntry(lesson.id, _lesson_line(replace(lesson, scope=scope)), tuple(dict.fromkeys(globs))))
    return entries


def _lesson_line(lesson: Lesson) -> str:
    """One line, so that a lesson's text cannot be a marker, heading or key. Line numbers would go out of date."""
    paths = ", ".join(
        f"except {markdown_code(each[1:])}" if each.startswith("!") else markdown_code(each)
        for each in lesson.scope.patterns
    )
    until = f" until {lesson.expires}" if lesson.expires else ""
    ask = f"; ask {_escape(' or '.join(lesson.owners))}" if lesson.owners else ""
    line = f"- **{lesson.id} {_escape(lesson.title)}** ({lesson.kind}{until}; {paths}{ask}): {_escape(lesson.why)}"
    return re.sub(r"(?<=\s)@", r"\\@", line)  # In code spans too, since not every tool recognises them.


def _escape(text: str) -> str:
    """Agents read `@path` as an order to load that file, so `@` is escaped along with Markdown."""
    return markdown_text(one_line(text), lambda prose: re.sub(r"(?<![^\W_])@", r"\\@", prose))


def lines_by_id(text: str | None) -> dict[str, str]:
    return {identifier: line for line, identifier in _LINE.findall(text or "")}


def replaced_lines(old: str | None, new: str | None) -> list[str]:
    """The lines that someone typed inside the block, and that the export drops."""
    kept = {"", *map(str.strip, (new or "").split("\n"))}
    lines = map(str.strip, (old or "").split("\n"))
    return [line for line in lines if line not in kept and not _GENERATED_LINE.search(line)]


def _minimatch_globs(glob: Glob, dotted_folders: Sequence[str]) -> Iterator[str]:
    """What minimatch cannot express is made wider. The lesson's line still gives the true scope."""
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
