"""From a routed change to what the panel is given: the chunks of its patch, and the context around them."""

import hashlib
import re
from collections.abc import Sequence
from itertools import product

from msgspec import to_builtins
from msgspec.structs import replace

from review_loop.core.change.change import Change, Omission
from review_loop.core.change.frozen import change_key
from review_loop.core.findings.store import RunOrigin
from review_loop.core.git.log import log
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.languages.roles import is_generated
from review_loop.core.lessons.lesson import Kind
from review_loop.core.levels import Level
from review_loop.core.masking import mask, remember_secrets_in
from review_loop.core.policy.guidelines import read_guidelines
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.panel.inputs.chunks import PatchPart, byte_size, escape_invisible, split_patch
from review_loop.panel.inputs.lessons import MAX_LESSON_BYTES, applicable_text, index_text, notes_by_chunk, related_text
from review_loop.panel.inputs.omissions import FileView, view_of
from review_loop.panel.review import Budget, Chunk, Review, ReviewContext, RouteSummary
from review_loop.router.facts import marked_generated
from review_loop.router.load import without_undiffed_text
from review_loop.router.report import route_report
from review_loop.router.result import Route
from review_loop.router.size_limit import refuse_if_too_large

_MAX_COMMITS = 50
_NOT_QUOTED = "Something in a file whose text `git diff` does not show. `review-loop route` says what."
_SECURITY_SIGNALS = ("access-check", "dangerous-call", "hidden-character", "install-script", "protection", "secret")
_SECURITY_WORDS = re.compile(
    r"auth(?!or(?!i[sz]))|passw|secret|credential|permission|privilege|(?:access|api|auth)[_-]?(?:key|token)|csrf|"
    r"cookie|crypt|jwt|sanitiz|is_?admin|\bsql\b|\bselect\b.*\bfrom\b|\beval\(|\bexec\w*\(|subprocess|pickle|innerhtml"
)


def prepare_review(whole: Change, policy: Policy, route: Route, about: str) -> tuple[Review, list[str]]:
    """Return a review that has no members yet, and warnings about any lessons or guidelines that were cut."""
    refuse_if_too_large(whole.files, policy)
    for file in whole.files:
        for lines in {file.old_lines, file.new_lines}:
            remember_secrets_in("\n".join(lines))
    change = without_undiffed_text(whole, policy)
    hidden = {file.path for file in change.files if file.omission is Omission.UNDIFFED}
    reasons = [reason for reason in route.reasons if reason.source != "lesson"][:8]
    reason_texts = (_NOT_QUOTED if reason.place and reason.place.path in hidden else reason.text for reason in reasons)
    sensitive = _sensitive_files(route)
    views = [view_of(file, change, policy, file.path in sensitive) for file in change.files]
    guidelines, warnings = read_guidelines(policy, change.all_names)
    context = ReviewContext(
        policy_name=policy.ref.name,
        route=_route_summary(route, whole, policy, hidden),
        reasons=tuple(escape_invisible(shorten(text, 300)) for text in reason_texts),
        description=mask("\n\n".join(filter(None, [about.strip(), *_commit_messages(change)]))),
        lessons=tuple(applicable_text(routed.applicable, hidden) for routed in route.lessons),
        guidelines=tuple(guidelines),
        omitted=tuple(view.omitted for view in views if view.omitted),
        related=tuple(related_text(x.related) for x in route.related if x.related.at.place.path not in hidden),
        lesson_index=index_text(change, policy, [routed.applicable for routed in route.lessons]),
    )
    if sum(byte_size(lesson.text) for lesson in context.lessons) > MAX_LESSON_BYTES:
        warnings.append("more lessons apply to this change than a reviewer is given at once. Narrow their scopes.")
    strong = {routed.related.checked.lesson.id for routed in route.related if routed.related.is_strong}
    noted = [lesson for lesson in context.lessons if lesson.places] + [x for x in context.related if x.id in strong]
    marked, chunks = marked_generated(change, policy), list[Chunk]()
    for file, view in zip(change.files, views, strict=True):
        # Sorted, since an edit elsewhere can change the order of bearing.
        rules = sorted(lesson.text for lesson in context.lessons if escape_invisible(file.path) in lesson.files)
        rules += [guideline.text for guideline in guidelines if file.path.startswith(guideline.folder)]
        rules_digest, generated = _digest(rules), is_generated(file, marked)
        parts = enumerate(split_patch(view.file), len(chunks))
        plain = [_chunk(number, view, part, rules_digest, generated, file.path in sensitive) for number, part in parts]
        chunks += map(_with_notes, plain, notes_by_chunk(plain, noted))
    origin, budget = RunOrigin.of(whole, change_key(whole), policy.ref.commit), Budget(policy.config.review.budget)
    return Review(origin, _branch_name(whole), str(route.level), context, tuple(chunks), budget), warnings


def _branch_name(change: Change) -> str:
    name = change.head_name
    if name in (WORKTREE, "HEAD"):
        name = change.base.repository.attempt("symbolic-ref", "--quiet", "--short", "HEAD").text or "HEAD"
    return escape_invisible(name)


def _route_summary(route: Route, change: Change, policy: Policy, hidden: set[str]) -> RouteSummary:
    """Summarise the route, without its text about `hidden` files, which may quote their lines."""
    report = route_report(route, change, policy)
    document = to_builtins(report.document)
    for part, key in (("reasons", "text"), ("read_first", "why")):
        document[part] = [x | {key: _NOT_QUOTED} if x.get("path") in hidden else x for x in document[part]]
    document["related"] = [related for related in document["related"] if related["path"] not in hidden]
    for lesson, part in product(document["lessons"], ("edits", "hits", "nearby")):
        lesson[part] = [x | {"because": _NOT_QUOTED} if x["path"] in hidden else x for x in lesson[part]]
    document["ignored"] = [entry for entry in document["ignored"] if not any(path in entry["text"] for path in hidden)]
    return RouteSummary(report.headline, report.about[0], document)


def _chunk(number: int, view: FileView, part: PatchPart, rules_digest: str, generated: bool, sensitive: bool) -> Chunk:
    shown = [row for row in part.rows if (row.sign, row.new or row.old) not in view.elided]
    numbers = [row.new for row in part.rows if row.new] or [row.old for row in part.rows if row.old] or [1]
    start, end = numbers[0], numbers[-1]
    if part.rows and not any(row.new for row in part.rows):
        start, end = view.file.new_span(start, end)
    edited = (row.text.lower()[:500] for row in part.rows if row.sign != " ")
    return Chunk(
        number=number,
        path=escape_invisible(view.file.path),
        text=part.text,
        added=tuple(dict.fromkeys(row.new for row in shown if row.sign == "+" and row.new)),
        removed=tuple(dict.fromkeys(row.old for row in shown if row.sign == "-" and row.old)),
        start=start,
        end=end,
        key=_digest([rules_digest, re.sub(r"(?m)^\d+", "", part.text)]),
        is_generated=generated and not sensitive,
        is_sensitive=sensitive or (not generated and any(map(_SECURITY_WORDS.search, edited))),
    )


def _with_notes(chunk: Chunk, notes: Sequence[str]) -> Chunk:
    key = _digest([chunk.key, *sorted(note.partition("!")[2] for note in notes)]) if notes else chunk.key
    return replace(chunk, text="\n".join([chunk.text, *notes]), key=key)


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="backslashreplace")).hexdigest()[:32]


def _commit_messages(change: Change) -> list[str]:
    """Return the change's commit messages, without the trailers that name people (R4)."""
    commits = f"{change.base.commit}..{change.head.commit}"
    entries = log(change.base.repository, "--no-merges", f"-{_MAX_COMMITS}", "--reverse", commits)
    return [re.sub(r"(?mi)^[\w-]+-by:.*", "", entry.message).strip()[:4000] for entry in entries]


def _sensitive_files(route: Route) -> set[str]:
    lessons = (routed.applicable for routed in route.lessons)
    return {
        *(routed.file.path for routed in route.files if routed.floor > Level.LOW),
        *(path for x in lessons if x.checked.lesson.kind in (Kind.INCIDENT, Kind.OWNER) for path in x.files),
        *(x.place.path for x in route.reasons if x.place and any(word in (x.rule or "") for word in _SECURITY_SIGNALS)),
    }
