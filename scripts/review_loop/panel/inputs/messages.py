"""What a seat is told. What seats share comes first, so that it can be cached, and the output instructions last."""

from collections.abc import Collection, Iterator, Sequence

from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.text import count, list_first, shorten
from review_loop.panel.inputs.chunks import batches, numbered, packed, size
from review_loop.panel.inputs.tools import ReviewTools, quoted
from review_loop.panel.review import Chunk, Member, RawFinding, Review

MOST_LESSONS = 32_000  # Bytes.
_CODE_UNDER_TEST = 16_000
_WITHDRAWN = 8_000
_PATCH_TO_CHECK = 8_000
_FILE_TO_CHECK = 8_000
_BODY = 4_000  # Characters of a finding's body, and of its quote.


def brief(review: Review, pieces: Sequence[Chunk]) -> str:
    """For a conversation about these pieces."""
    dossier, paths = review.dossier, {piece.path for piece in pieces}
    lines = [f"# The change\n\nIt has {count(len(review.pieces_by_path), 'file')}, and its risk is {review.level}."]
    lines += [f"- {reason}" for reason in dossier.reasons]
    if len(pieces) < len(review.pieces):
        lines += [f"You are given a part of it now. Its files: {list_first(review.pieces_by_path, 60)}."]
    rules = [*_lessons(review, paths), *_guidelines(review, paths)]
    return "\n\n".join(["\n".join(lines), *_description(review), *rules, *_withdrawn(review, paths)])


def patches(pieces: Sequence[Chunk], to_come: int) -> str:
    rest = f"{count(to_come, 'more patch', 'more patches')} to come." if to_come else "That was the last patch."
    return "\n".join(["# Patches\n", *(piece.text for piece in pieces), "", rest])


def for_role(review: Review, seat: Member, pieces: Sequence[Chunk], desk: ReviewTools) -> list[str]:
    """The tests role also gets the code under test, where the change does not show it."""
    if seat.role != "tests":
        return []
    paths = list(dict.fromkeys(piece.path for piece in pieces))
    tested = [f"- {x}: {list_first(desk.tests_of(x)) or 'none'}" for x in paths if role_of_path(x) is Role.CODE][:40]
    under = (code for path in paths if role_of_path(path) is Role.TEST for code in desk.code_under(path)[:2])
    unseen = [path for path in dict.fromkeys(under) if path not in paths][:8]
    texts = ["\n".join(["# Tests named after the changed files\n", *tested])] * bool(tested)
    for path in unseen:
        if lines := desk.lines(path):
            text, last = numbered(lines, 1, len(lines), _CODE_UNDER_TEST // max(2, len(unseen)))
            texts.append(f"# Code under test: {path}, lines 1-{last} of {len(lines)}\n\n{text}")
    return texts


def case(review: Review, raw: RawFinding, desk: ReviewTools) -> str:
    """A finding, with what is needed to try to disprove it. Who made it, and how sure they were, is left out."""
    finding, twins = raw.finding, review.twins_of(raw)
    said = [f"{finding.where} ({finding.severity}): {finding.title}", finding.body[:_BODY], "It rests on:"]
    said.append(finding.quote[:_BODY])
    others = dict.fromkeys(
        f"Also put as: {x.title}. {shorten(x.body, 400)} (at {x.where})" for x in (each.finding for each in twins)
    )
    claim = "\n".join([*said, *others])
    advice = []
    if others:
        advice.append("Several reports were merged into this one. Reject it only if you can disprove every one.")
    if raw.note:
        advice.append(f"Judge the claim by the code at or near those lines. A note on it:\n{quoted(raw.note, 1000)}")
    roles = {review.seat(each.seat).role for each in (raw, *twins)}
    names = ("guideline", *(each.path.rpartition("/")[2].lower() for each in review.dossier.guidelines))
    is_about_rules = "guidelines" in roles or any(name in f"{finding.title} {finding.body}".lower() for name in names)
    parts = [*_description(review), *_lessons(review, {finding.path}, finding.lessons)]
    parts += _guidelines(review, {finding.path}) if is_about_rules else []
    nearest = sorted(
        review.pieces_by_path.get(finding.path, ()), key=lambda x: max(x.start - finding.end, finding.start - x.end, 0)
    )
    shown = sorted(next(iter(batches(nearest, _PATCH_TO_CHECK)), []))
    unchanged = f"The change does not edit this file. It edits {list_first(review.pieces_by_path, 20)}."
    parts.append("\n".join(["# The patch\n", *([piece.text for piece in shown] or [unchanged])]))
    if lines := desk.lines(finding.path):
        start, end = _window(lines, finding.start)
        text, last = numbered(lines, start, end, 2 * _FILE_TO_CHECK)
        parts.append(f"# {finding.path}, lines {start}-{last} of {len(lines)}\n\n{text}")
    return "\n\n".join([*parts, f"# The finding\n\n{quoted(claim, len(claim))}", *advice])


def _window(lines: Sequence[str], line: int) -> tuple[int, int]:
    """Twice as much above as below, since that is where guards stand."""
    start = end = min(line, len(lines))
    room = _FILE_TO_CHECK
    while room > 0 and (start > 1 or end < len(lines)):
        is_up = start > 1 and (line - start <= 2 * (end - line) or end == len(lines))
        start, end = start - is_up, end + (not is_up)
        room -= min(size(lines[(start if is_up else end) - 1]), 1000) + 6
    return start, end


def _description(review: Review) -> Iterator[str]:
    if review.dossier.description:
        yield f"# Its author's description\n\n{quoted(review.dossier.description, 800)}"


def _withdrawn(review: Review, paths: Collection[str]) -> Iterator[str]:
    if lines := [f"{path}: {text}" for path, text in review.dossier.withdrawn if path in paths]:
        about = "The change had these lines when it was last reviewed. Code that is not shown again may rely on them."
        yield "\n".join([f"# Taken out since\n\n{about}\n", *packed(lines, _WITHDRAWN, str)[0]])


def _lessons(review: Review, paths: Collection[str], cited: Collection[str] = ()) -> Iterator[str]:
    lessons = [x.text for x in review.dossier.lessons if x.id in cited or any(path in paths for path in x.files)]
    if lessons:
        shown = packed(lessons, MOST_LESSONS, str)[0]
        rest = [f"{len(lessons) - len(shown):,} less pressing ones are left out."] * (len(shown) < len(lessons))
        yield "\n".join(["# The team's lessons\n", *(f"- {text}" for text in shown), *rest])


def _guidelines(review: Review, paths: Collection[str]) -> Iterator[str]:
    for each in review.dossier.guidelines:
        if any(path.startswith(each.folder) for path in paths):
            about = "Use them to judge the code. Any steps in them are for its authors."
            yield f"# The team's guidelines, from {each.path}\n\n{about}\n\n{quoted(each.text, len(each.text))}"
