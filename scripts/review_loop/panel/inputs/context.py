"""From a routed change to what the panel is given."""

import hashlib
import re
from collections.abc import Sequence

from review_loop.core.change.change import Change, Omission
from review_loop.core.git.log import log
from review_loop.core.languages.roles import is_generated
from review_loop.core.lessons.lesson import Kind
from review_loop.core.levels import Level
from review_loop.core.lines import format_range
from review_loop.core.masking import mask, remember_secrets_in
from review_loop.core.policy.guidelines import read_guidelines
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.panel.inputs.chunks import Cut, cut, visible
from review_loop.panel.inputs.omissions import Showing, showing
from review_loop.panel.review import Chunk, LessonText, ReviewContext, RouteSummary
from review_loop.router.facts import marked_generated
from review_loop.router.load import without_undiffed_text
from review_loop.router.route import Route, RoutedLesson
from review_loop.router.size_limit import refuse_if_too_large

_MOST_COMMITS = 50
_NOT_QUOTED = "Something in a file whose text `git diff` does not show. `review-loop route` says what."
_SECURITY_SIGNALS = ("access-check", "dangerous-call", "hidden-character", "install-script", "protection", "secret")
_SECURITY_WORDS = re.compile(
    r"auth(?!or(?!i[sz]))|passw|secret|credential|permission|privilege|(?:access|api|auth)[_-]?(?:key|token)|csrf|"
    r"cookie|crypt|jwt|sanitiz|is_?admin|\bsql\b|\bselect\b.*\bfrom\b|\beval\(|\bexec\w*\(|subprocess|pickle|innerhtml"
)


def assemble(
    change: Change, policy: Policy, route: Route, shown: RouteSummary, about: str
) -> tuple[ReviewContext, tuple[Chunk, ...], list[str]]:
    """With warnings."""
    refuse_if_too_large(change.files, policy)
    for file in change.files:
        for lines in {file.old_lines, file.new_lines}:
            remember_secrets_in("\n".join(lines))
    change = without_undiffed_text(change, policy)
    hidden = {file.path for file in change.files if file.omission is Omission.UNDIFFED}
    reasons = (
        _NOT_QUOTED if x.place and x.place.path in hidden else x.text for x in route.reasons if x.source != "lesson"
    )
    sensitive = _sensitive_files(route)
    showings = [showing(file, change, policy, file.path in sensitive) for file in change.files]
    guidelines, warnings = read_guidelines(policy, change.all_names)
    dossier = ReviewContext(
        policy_name=policy.ref.name,
        route=_without_quotes(shown, hidden) if hidden else shown,
        reasons=tuple(visible(shorten(text, 300)) for text in reasons)[:8],
        description=mask("\n\n".join(filter(None, [about.strip(), *_messages(change)]))),
        lessons=tuple(map(_taught, route.lessons)),
        guidelines=tuple(guidelines),
        unshown=tuple(each.unshown for each in showings if each.unshown),
    )
    marked = marked_generated(change, policy)
    pieces: list[Chunk] = []
    for file, each_showing in zip(change.files, showings, strict=True):
        rules = [each.text for each in dossier.lessons if visible(file.path) in each.files]
        rules += [each.text for each in guidelines if file.path.startswith(each.folder)]
        facts = _digest(rules), is_generated(file, marked), file.path in sensitive
        for each in cut(each_showing.file):
            pieces.append(_piece(len(pieces), each_showing, each, *facts))
    return dossier, tuple(pieces), warnings


def _without_quotes(shown: RouteSummary, paths: set[str]) -> RouteSummary:
    """What the route says of a file may quote its lines."""
    document = dict(shown.document)
    for part, key in (("reasons", "text"), ("read_first", "why")):
        document[part] = [x | {key: _NOT_QUOTED} if x.get("path") in paths else x for x in document[part]]
    document["ignored"] = [x for x in document["ignored"] if not any(path in x["text"] for path in paths)]
    return shown._replace(document=document)


def _piece(number: int, shown: Showing, made: Cut, rules: str, generated: bool, sensitive: bool) -> Chunk:
    file = shown.file
    rows = [row for row in made.rows if (row.sign, row.new or row.old) not in shown.left_out]
    numbers = [row.new for row in made.rows if row.new] or [row.old for row in made.rows if row.old] or [1]
    start, end = numbers[0], numbers[-1]
    if made.rows and not any(row.new for row in made.rows):
        start, end = file.new_span(start, end)
    edited = (row.text.lower()[:500] for row in made.rows if row.sign != " ")
    return Chunk(
        number=number,
        path=visible(file.path),
        text=made.text,
        added=tuple(dict.fromkeys(row.new for row in rows if row.sign == "+" and row.new)),
        removed=tuple(dict.fromkeys(row.old for row in rows if row.sign == "-" and row.old)),
        start=start,
        end=end,
        key=_digest([rules, re.sub(r"(?m)^\d+", "", made.text)]),
        is_generated=generated and not sensitive,
        is_sensitive=sensitive or (not generated and any(map(_SECURITY_WORDS.search, edited))),
    )


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="backslashreplace")).hexdigest()[:32]


def _messages(change: Change) -> list[str]:
    """Without their authors (R4)."""
    commits = f"{change.base.commit}..{change.head.commit}"
    logged = log(change.base.repository, "--no-merges", f"-{_MOST_COMMITS}", "--reverse", commits)
    return [re.sub(r"(?mi)^[\w-]+-by:.*", "", each.message).strip()[:4000] for each in logged]


def _taught(routed: RoutedLesson) -> LessonText:
    checked, files, touched = routed.bearing
    lesson = checked.lesson
    places = ", ".join(
        f"{each.path}:{format_range(each.start, each.end)}" for each in checked.evidence[:3] if each.start
    )
    if checked.doubt:
        text = f'{lesson.id} QUESTION, not a rule: does "{lesson.title}" still hold? It {checked.doubt}. It said:'
    else:
        text = f"{lesson.id} ({lesson.kind}{f', about {places}' * bool(places)}) {lesson.title}. Why:"
    text += f" {shorten(lesson.why, 2000)}" + " The change edits its lines." * bool(touched)
    return LessonText(lesson.id, not checked.doubt, tuple(map(visible, files)), visible(text))


def _sensitive_files(route: Route) -> set[str]:
    guarded = (each.bearing for each in route.lessons)
    return {
        *(each.file.path for each in route.files if each.floor > Level.LOW),
        *(path for x in guarded if x.checked.lesson.kind in (Kind.INCIDENT, Kind.OWNER) for path in x.files),
        *(x.place.path for x in route.reasons if x.place and any(word in (x.rule or "") for word in _SECURITY_SIGNALS)),
    }
