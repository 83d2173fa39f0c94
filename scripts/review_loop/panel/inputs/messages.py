"""The messages that reviewers and validators get. What they share comes first, so that it can be cached."""

from collections.abc import Collection, Iterator, Sequence

from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.text import count, list_first, shorten
from review_loop.panel.inputs.chunks import batches, byte_size, numbered_lines, pack
from review_loop.panel.inputs.lessons import lessons_section, other_lessons_sections, word_lesson
from review_loop.panel.inputs.tools import ReviewTools, block_quote
from review_loop.panel.review import Chunk, Member, RawFinding, Review

_CODE_UNDER_TEST_BYTES = 16_000
_EXCERPT_BYTES = 8_000  # Of withdrawn lines, and of the patch and the file that a validator gets.
_MAX_FINDING_CHARACTERS = 4_000  # Limit on a finding's body, and on its quote.


def change_message(review: Review, chunks: Sequence[Chunk]) -> str:
    paths = {chunk.path for chunk in chunks}
    lines = [f"# The change\n\nIt has {count(len(review.chunks_by_path), 'file')}, and its risk is {review.level}."]
    lines += [f"- {reason}" for reason in review.context.reasons]
    if len(chunks) < len(review.chunks):
        lines.append(f"You are given a part of it now. Its files: {list_first(review.chunks_by_path, 60)}.")
    rules = [*lessons_section(review.context, chunks, paths), *other_lessons_sections(review.context)]
    rules += _guidelines(review, paths)
    return "\n\n".join(["\n".join(lines), *_description(review), *rules, *_withdrawn(review, paths)])


def patches_message(chunks: Sequence[Chunk], to_come: int) -> str:
    rest = f"{count(to_come, 'more patch', 'more patches')} to come." if to_come else "That was the last patch."
    return "\n".join(["# Patches\n", *(chunk.text for chunk in chunks), "", rest])


def role_extras(review: Review, member: Member, chunks: Sequence[Chunk], tools: ReviewTools) -> Iterator[str]:
    """The tests role also gets the names of related tests, and any code under test that is not in the change."""
    if member.role != "tests":
        return
    paths = list(dict.fromkeys(chunk.path for chunk in chunks))
    if tested := [f"- {x}: {list_first(tools.tests_of(x)) or 'none'}" for x in paths if role_of_path(x) is Role.CODE]:
        yield "\n".join(["# Tests named after the changed files\n", *tested[:40]])
    under_test = (code for path in paths if role_of_path(path) is Role.TEST for code in tools.code_under_test(path)[:2])
    unchanged = [path for path in dict.fromkeys(under_test) if path not in paths][:8]
    for path in unchanged:
        if lines := tools.lines(path):
            text, last = numbered_lines(lines, 1, len(lines), _CODE_UNDER_TEST_BYTES // max(2, len(unchanged)))
            yield f"# Code under test: {path}, lines 1-{last} of {len(lines)}\n\n{text}"


def validator_message(review: Review, raw: RawFinding, tools: ReviewTools) -> str:
    """Present a finding with the context needed to disprove it, but without its author or confidence."""
    finding = raw.finding
    chunks = review.chunks_by_path.get(finding.path, ())
    nearest = sorted(chunks, key=lambda chunk: max(chunk.start - finding.end, finding.start - chunk.end, 0))
    shown = sorted(next(iter(batches(nearest, _EXCERPT_BYTES)), []), key=lambda chunk: chunk.number)
    parts = [*_description(review), *lessons_section(review.context, shown, {finding.path}, finding.lessons)]
    parts += _other_cited_lessons(review, finding.lessons, tools)
    keywords = ("guideline", *(guideline.path.rpartition("/")[2].lower() for guideline in review.context.guidelines))
    mentions_guidelines = any(keyword in f"{finding.title} {finding.body}".lower() for keyword in keywords)
    if mentions_guidelines or any(member.role == "guidelines" for member in review.finders_of(raw)):
        parts += _guidelines(review, {finding.path})
    unchanged = f"The change does not edit this file. It edits {list_first(review.chunks_by_path, 20)}."
    parts.append("\n".join(["# The patch\n", *([chunk.text for chunk in shown] or [unchanged])]))
    if lines := tools.lines(finding.path):
        start, end = _window_around(lines, finding.start)
        text, last = numbered_lines(lines, start, end, 2 * _EXCERPT_BYTES)
        parts.append(f"# {finding.path}, lines {start}-{last} of {len(lines)}\n\n{text}")
    duplicates = [duplicate.finding for duplicate in review.duplicates_of(raw)]
    claim = [f"{finding.where} ({finding.severity}): {finding.title}", finding.body[:_MAX_FINDING_CHARACTERS]]
    claim += ["It rests on:", finding.quote[:_MAX_FINDING_CHARACTERS]]
    claim += dict.fromkeys(f"Also put as: {x.title}. {shorten(x.body, 400)} (at {x.where})" for x in duplicates)
    parts.append("# The finding\n\n" + block_quote("\n".join(claim)))
    if duplicates:
        parts.append("Several reports were merged into this one. Reject it only if you can disprove every one.")
    if raw.note:
        note = block_quote(raw.note, 1000)
        parts.append(f"Judge the claim by the code at or near those lines. A note on it:\n{note}")
    return "\n\n".join(parts)


def _window_around(lines: Sequence[str], line: int) -> tuple[int, int]:
    """Return a line range around `line`, with twice as many lines above as below, since guards come first."""
    start = end = min(line, len(lines))
    free = _EXCERPT_BYTES
    while free > 0 and (start > 1 or end < len(lines)):
        if start > 1 and (line - start <= 2 * (end - line) or end == len(lines)):
            added = start = start - 1
        else:
            added = end = end + 1
        free -= min(byte_size(lines[added - 1]), 1000) + 6
    return start, end


def _description(review: Review) -> Iterator[str]:
    if review.context.description:
        yield f"# Its author's description\n\n{block_quote(review.context.description, 800)}"


def _withdrawn(review: Review, paths: Collection[str]) -> Iterator[str]:
    if lines := [f"{path}: {text}" for path, text in review.context.withdrawn if path in paths]:
        about = "The change had these lines when it was last reviewed. Code that is not shown again may rely on them."
        yield "\n".join([f"# Taken out since\n\n{about}\n", *pack(lines, _EXCERPT_BYTES)[0]])


def _other_cited_lessons(review: Review, cited: Collection[str], tools: ReviewTools) -> Iterator[str]:
    given = {lesson.id for lesson in review.context.lessons}
    found = filter(None, (tools.lessons.find(identifier) for identifier in cited if identifier not in given))
    if items := [f"- {word_lesson(checked)}" for checked in found]:
        yield "\n".join(["# Lessons that it cites from outside their scope\n", *pack(items, _EXCERPT_BYTES)[0]])


def _guidelines(review: Review, paths: Collection[str]) -> Iterator[str]:
    about = "Use them to judge the code. Any steps in them are for its authors."
    for guideline in review.context.guidelines:
        if any(path.startswith(guideline.folder) for path in paths):
            yield f"# The team's guidelines, from {guideline.path}\n\n{about}\n\n{block_quote(guideline.text)}"
