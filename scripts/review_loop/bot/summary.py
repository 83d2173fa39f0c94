"""The one summary comment, edited in place: the route and the gate, and below them the panel's part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.bot.escaping import LONGEST_BODY, code_link, escape_line, fit_lines
from review_loop.bot.markers import marked, ours
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.core.change.change import FileStatus
from review_loop.core.errors import Failure
from review_loop.core.github.api import Json, RefusedError
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.text import count, list_first
from review_loop.router.gate.decide import Gate
from review_loop.router.gate.report import gate_sentence
from review_loop.router.report import approvals_text
from review_loop.router.route import Route, RoutedLesson, RouteReason
from review_loop.router.signals.signal import Place

_SEAM = "\n\n<!-- review-loop:panel -->\n"
_SECTION = 3_000  # Bytes, for each of seven.
PANEL_ROOM = LONGEST_BODY - 8 * _SECTION


class PanelSection(NamedTuple):
    """What the summary says of the panel's review, and what it remembers of it."""

    text: str
    memory: Json


class SummaryComment:
    def __init__(self, pull: GitHubPull) -> None:
        self._pull, self._site = pull, pull.site
        found = list(ours(pull.site, pull.comments, "summary"))
        self._comment, memory = found[0] if found else ({}, {})
        self._doubles = [each for each, _ in found[1:] if login_of(each) == login_of(self._comment)]
        _, seam, text = self._body().partition(_SEAM)
        self.part = PanelSection(text, memory) if seam else PanelSection("", {})

    def show(self, top: str, part: PanelSection) -> None:
        body, number, log = marked("summary", top + _SEAM + part.text, **part.memory), self._pull.number, self._site.log
        try:
            if not self._comment:
                self._comment = self._site.send("POST", f"/issues/{number}/comments", body=body)
                log.done.append(f"Posted the summary on pull request {number}.")
            elif body.strip() != self._body().strip():
                self._comment = self._site.send("PATCH", f"/issues/comments/{self._comment['id']}", body=body)
                log.done.append(f"Updated the summary on pull request {number}.")
        except RefusedError as refusal:
            if refusal.status == 404 and self._comment:  # Someone has deleted it since.
                self._comment = {}
                self.show(top, part)
                return
            log.warnings += [f"the summary was not posted: {refusal.fault}"] * (number not in log.unposted)
            log.unposted[number] = f"{top}\n\n{part.text}"
        while self._doubles:  # Two runs that began together.
            with self._site.optional("a second summary was not removed"):
                self._site.send("DELETE", f"/issues/comments/{self._doubles.pop()['id']}")

    def _body(self) -> str:
        return str(self._comment.get("body", "")).replace("\r\n", "\n")


def route_text(pull: GitHubPull, gate: Gate) -> str:
    route, policy = pull.route, pull.policy
    rules = f"<sub>At {pull.head[:7]}, by the rules on {escape_line(policy.ref.name)} at {policy.ref.commit[:7]}.</sub>"
    if not pull.change.files:
        return f"### Nothing to review\n\nThis pull request changes no file. {escape_line(gate_sentence(gate))}.\n\n{rules}"
    size = f"{count(len(pull.change.files), 'file')}, {count(route.size, 'line')}"
    progress = f" **{escape_line(gate_sentence(gate))}.**" * bool(gate.counted or gate.number > route.approvals.number)
    approvals = [*_owners(route), *(f"Not counted: {each.by} {each.why}." for each in gate.uncounted), *gate.notes]
    active = [each for each in route.lessons if not each.bearing.checked.doubt]
    questions = [f"For {each.ask or 'the team'}: {each.text}" for each in route.questions]
    blocks = [
        f"### Risk: {route.level}",
        f"This change ({size}) {escape_line(approvals_text(route.approvals), 600)}.{progress}",
        *_section("", list(map(escape_line, approvals))),
        *_section("Why", [_reason(pull, each) for each in route.reasons]),
        *_section("Read first", [f"{_place(pull, each.place)}: {escape_line(each.why)}" for each in route.read_first]),
        *_section("Lessons", [_lesson(pull, each) for each in active]),
        *_section("Questions", list(map(escape_line, questions))),
        *_section("Ignored", list(map(escape_line, route.ignored))),
        *_section("Warnings", list(map(escape_line, route.warnings))),
        rules,
    ]
    return "\n\n".join(blocks)


def _owners(route: Route) -> Iterator[str]:
    for group in route.approvals.groups:
        if paths := [each.file.path for each in route.files if set(group.owners) <= set(each.owners)]:
            yield f"CODEOWNERS gives {list_first(paths)} to {list_first(group.owners, 5)}."


def failure_text(failure: Failure) -> str:
    return f"### Not routed\n\nThe gate stays unmet, since {escape_line(failure.fault)}\n\nTo mend it: {escape_line(failure.fix)}"


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield "\n".join([*[f"**{title}**"] * bool(title), *fit_lines([f"- {each}" for each in items], _SECTION)])


def _place(pull: GitHubPull, place: Place) -> str:
    is_gone = any(file.path == place.path and file.status is FileStatus.DELETED for file in pull.change.files)
    return code_link(
        pull.site.url, pull.change.base.commit if is_gone else pull.head, place.path, place.start, place.end
    )


def _reason(pull: GitHubPull, reason: RouteReason) -> str:
    where = f" ({_place(pull, reason.place)})" if reason.source == "signal" and reason.place else ""
    return f"{reason.level}: {escape_line(reason.text)}{where}"


def _lesson(pull: GitHubPull, routed: RoutedLesson) -> str:
    lesson = routed.bearing.checked.lesson
    name = code_link(pull.site.url, pull.policy.ref.commit, LESSONS_FILE, lesson.line, lesson.line, lesson.id)
    about = ", ".join(filter(None, (lesson.kind, routed.ask)))
    return f"{name} {escape_line(f'{lesson.title} ({about}). Why: {lesson.why}', 600)}"
