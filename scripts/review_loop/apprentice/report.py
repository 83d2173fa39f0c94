"""What the apprentice commands print. Until `submit`, none of it depends on the findings (R11)."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from review_loop.apprentice import document
from review_loop.apprentice.debrief import AssessedItem, Debrief, JudgementResult, OwnPoint, senior_note
from review_loop.apprentice.hints import HintKind, hints_given
from review_loop.apprentice.progress import ApprenticeProgress
from review_loop.apprentice.session import ApprenticeSession, AssignedLesson, Opinion, SessionItem, TourStop
from review_loop.apprentice.steps import next_step
from review_loop.core.change.change import FileChange
from review_loop.core.change.diff import diff_rows, status_text
from review_loop.core.lines import format_location
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first

_SEE_ALL = "add --full"
WHY_WAIT = (
    "The list waits because you only learn to find things by looking before you are told. "
    "If you still want it, ask again, and it is yours with no mark against you."
)
_RESULT_TEXTS = {
    JudgementResult.AGREED: "You agreed",
    JudgementResult.RIGHTLY_REJECTED: "You were right to reject it",
    JudgementResult.BACKED: "You rejected it, and the lesson that you cite counts for you",
    JudgementResult.WRONGLY_AGREED: "You agreed, but it does not hold",
    JudgementResult.UPHELD: "You disagreed, and a senior sides with the agent",
    JudgementResult.DISPUTED: "You disagreed, and either of you may be right",
    JudgementResult.UNSURE: "You were unsure",
}


def start_report(session: ApprenticeSession) -> Report:
    hints, step = hints_given(session), f"{next_step(session)}."
    data = document.SessionStartDocument(
        *session.header,
        empty=False,
        about=session.about,
        head=session.head,
        files=session.files,
        tour=session.tour,
        lessons=session.lessons,
        hints=hints,
        comments=session.comments,
    )
    comments = [ReportItem(comment.text, f"{comment.path}:{comment.start}") for comment in session.comments]
    sections = [
        ReportSection("A tour first, since this code is new to you", list(map(_tour_item, session.tour)), _SEE_ALL),
        ReportSection("Read these lessons", list(map(_lesson_item, session.lessons)), _SEE_ALL),
        ReportSection("Hints so far", list(map(ReportItem, hints))),
        ReportSection("Your comments so far", comments, _SEE_ALL),
    ]
    name = f"{'Drill' if session.drill else 'Session'} {session.number}"
    about = [f"{count(len(session.files), 'file')}: {list_first(session.files, 10)}.", what_to_expect(session)]
    return Report(f"{name}, {session.stage}. It is for: {session.about}", about, sections, step, data)


def what_to_expect(session: ApprenticeSession) -> str:
    if session.drill:
        return "This is a real change from the history. It may have had a bug put into it, or none."
    return "You review first. Afterwards you judge an agent's findings, and some of those may be wrong."


def _tour_item(stop: TourStop) -> ReportItem:
    lists = {"Defines": stop.names, "Tested in": stop.tests, "Owned by": stop.owners}
    details = [f"{label}: {list_first(names, 8)}" for label, names in lists.items() if names]
    return ReportItem(stop.about, stop.path, details)


def _lesson_item(lesson: AssignedLesson) -> ReportItem:
    person, details = lesson.ask or "the team", [f"Why: {lesson.why}"]
    if lesson.when:
        details.append(f"It is for any change that {lesson.when}.")
    if lesson.related:
        details.append("It is about other code, and may not apply here.")
    if lesson.doubt:
        details.append(f"A question for {person}, and not a rule: it {lesson.doubt}.")
    code = [CodeBlock(f"{lesson.path}:{lesson.start}, before the change", lesson.code)] if lesson.code else []
    return ReportItem(f"{lesson.title} ({lesson.kind}, {person})", lesson.id, details, code)


def diff_report(files: Sequence[FileChange], not_text: tuple[str, ...], context: int, step: str) -> Report:
    items, entries = [], []
    for file in files:
        rows = [document.DiffLineEntry(row.sign, row.old, row.new, row.text) for row in diff_rows(file, context)]
        lines = [f"{row.new or '':>4} {row.sign} {row.text}" if row.sign else "     ..." for row in rows]
        items.append(ReportItem(status_text(file), file.path, code=[CodeBlock("new line numbers", lines)]))
        entries.append(document.DiffFileEntry(file.path, file.status, rows))
    items += [ReportItem("not text, so not shown", path) for path in not_text]
    data = document.SessionDiffDocument(entries, not_text)
    return Report("The change, as it was when the session began.", [], [ReportSection("", items)], step, data)


def hint_report(session: ApprenticeSession, *, instead_of_reveal: bool = False) -> Report:
    number, text = len(session.hint_times), hints_given(session)[-1]
    about = ["A hint says where it pays to look, and not that anything is there."] if number > 1 else []
    if instead_of_reveal:
        about.append(WHY_WAIT)
    when = "That was the last hint. When" if number == len(HintKind) else "when"
    step = f"{when} you have looked, run `review-loop apprentice submit TEXT`."
    data = document.HintDocument(*session.header, document.HintEntry(number, list(HintKind)[number - 1], text))
    return Report(f"Hint {number} of {len(HintKind)}: {text}", about, [], step, data)


def submit_report(session: ApprenticeSession) -> Report:
    points = ReportSection("", [ReportItem(point.text, point.path) for point in session.points], _SEE_ALL)
    headline = f"Your review is locked, with {count(len(session.points), 'point')}."
    data = document.SubmitDocument(*session.header, session.review, session.points)
    return Report(headline, [], [points], f"{next_step(session)}.", data)


def next_item_report(session: ApprenticeSession, index: int | None) -> Report:
    data, step = document.NextItemDocument(*session.header, session.awaits_agent), f"{next_step(session)}."
    if session.awaits_agent:
        step = "have an agent review it, and record that with `review-loop findings submit FILE --apprentice`."
        return Report("No agent has reviewed this change yet.", [], [], step, data)
    if index is None:
        return Report("There is nothing more to judge.", [], [], step, data)
    finding, code, total = session.items[index].finding, session.items[index].code, len(session.items)
    data.item = document.ItemToJudge(index + 1, total, finding.path, finding.start, finding.end, finding.title, code)
    section = ReportSection("", [ReportItem("", code=[CodeBlock(finding.where, code.split("\n"))])])
    about = ["Is it right? The agent's reasoning comes after yours."]
    return Report(f"Finding {index + 1} of {total}: {finding.title}", about, [section], step, data)


def judge_report(session: ApprenticeSession, index: int) -> Report:
    item = session.items[index]
    data = document.JudgeDocument(*session.header, _judged_item(index + 1, item))
    return Report(f"Recorded: you {opinion_text(item)}.", list(agents_view(item)), [], f"{next_step(session)}.", data)


def opinion_text(item: SessionItem) -> str:
    opinion = item.judgement.opinion if item.judgement else ""
    return "are unsure" if opinion is Opinion.UNSURE else opinion


def agents_view(item: SessionItem) -> Iterator[str]:
    finding = item.finding
    if finding.body:
        yield f"The agent calls it: {finding.severity}, {finding.confidence:.0%} sure. {finding.body}"
    if finding.lessons:
        yield f"It cites {', '.join(finding.lessons)}."
    if item.refutation:
        yield f"This one was a decoy. {item.refutation}"
    if item.judgement and item.judgement.lessons:
        yield f"You cite {', '.join(item.judgement.lessons)}, which is active and covers this code."


def _judged_item(number: int, item: SessionItem) -> document.JudgedItem:
    return document.JudgedItem(
        number=number,
        id=f"F-{item.finding_number}" if item.finding_number else None,
        **asdict(item.finding),
        decoy=bool(item.refutation),
        refuted=item.refutation or None,
        judgement=item.judgement,
    )


def debrief_report(debrief: Debrief, note_file: str = "the note") -> Report:
    session, points, note = debrief.session, debrief.own_points, senior_note(debrief)
    caught = [item for item in debrief.unrefuted if item.is_caught]
    missed = [item for item in debrief.unrefuted if not item.is_caught]
    decoys = [item for item in debrief.items if item.refutation]
    lesson_ids = {lesson for item in debrief.items for lesson in item.lessons}
    lessons = [ReportItem(each.title, each.id, [each.why]) for each in session.lessons if each.id in lesson_ids]
    for unlisted in sorted(lesson_ids - {each.id for each in session.lessons}):
        lessons.append(ReportItem("It was not on your list.", unlisted, command=f"review-loop lessons show {unlisted}"))
    missed_title = "The bug" if session.drill else "The findings" if session.was_revealed else "Found only by the agent"
    sections = {
        "You found" if session.drill else "Found by both": [_debrief_item(item, session) for item in caught],
        missed_title: [_debrief_item(item, session) for item in missed],
        "Found only by you" if session.has_agent_review else "You also said": list(map(_own_item, points)),
        "Decoys, and others that do not hold": [_debrief_item(item, session) for item in decoys],
        "The lessons behind them": lessons,
        "Where your reading list applied": [
            ReportItem(each.text, format_location(each.path, each.start, each.end)) for each in session.lesson_lines
        ],
    }
    data = document.DebriefDocument(
        *session.header,
        revealed=session.was_revealed,
        made_from=session.drill or None,
        both=list(map(_debrief_entry, caught)),
        only_agent=list(map(_debrief_entry, missed)),
        only_junior=[document.OwnPointEntry(own.recorded and own.recorded.id, **asdict(own.point)) for own in points],
        decoys=list(map(_debrief_entry, decoys)),
        lessons=sorted(lesson_ids),
        lesson_lines=session.lesson_lines,
        hints=len(session.hint_times),
        note=note or None,
    )
    about = [session.drill] if session.drill else []
    if session.points and debrief.unrefuted:
        about += ["Your words were matched by place and wording. Correct that with --caught NUMBER or --missed NUMBER."]
    if session.awaits_agent:
        step = "have an agent review it (`review-loop findings submit FILE --apprentice`), then run this again."
    elif note:
        step = f"send {note_file} to a senior, whose ruling can become a lesson."
    else:
        step = "see `review-loop apprentice progress`, or try `review-loop apprentice drill`."
    titled = [ReportSection(title, items, _SEE_ALL) for title, items in sections.items()]
    return Report(_debrief_headline(debrief, len(caught), len(missed)), about, titled, step, data)


def _debrief_headline(debrief: Debrief, caught: int, missed: int) -> str:
    session = debrief.session
    if session.drill and not debrief.unrefuted:
        return "No bug was put into this one. Like any real change, it may have faults of its own."
    if session.awaits_agent:
        return "No agent has reviewed this change yet, so there is nothing to compare."
    if session.was_revealed:
        return "Here it is, as you asked. Seeing the answer first is a way to learn too."
    if session.drill:
        return "You found the bug." if caught else "There was a bug, and your review does not seem to have it."
    right = sum(item.result.is_credit for item in debrief.items)
    credit = f" You rightly rejected {count(right, 'finding')}." if right else ""
    return f"{caught} found by both, {missed} only by the agent, and {len(debrief.own_points)} only by you.{credit}"


def _debrief_item(assessed: AssessedItem, session: ApprenticeSession) -> ReportItem:
    item, finding = assessed.item, assessed.item.finding
    judged = f"{_RESULT_TEXTS[assessed.result]}: {item.judgement.because}" if item.judgement else ""
    details = list(filter(None, [assessed.refutation or finding.body, judged]))
    code = [CodeBlock("In the drill", item.code.split("\n"))] if session.drill else []
    if session.drill and finding.quote != item.code:
        code.append(CodeBlock("In the real code", finding.quote.split("\n")))
    return ReportItem(finding.title, f"{assessed.number}. {finding.where}", details, code)


def _own_item(own: OwnPoint) -> ReportItem:
    ruling = own.recorded and own.recorded.ruling
    details = [f"{ruling.kind.capitalize()} by {ruling.person}. {ruling.why}"] if ruling else []
    lead = f"{own.recorded.id} {own.recorded.finding.where}" if own.recorded else ""
    return ReportItem(own.point.text, lead, details)


def _debrief_entry(assessed: AssessedItem) -> document.DebriefedItem:
    fields = asdict(replace(_judged_item(assessed.number, assessed.item), refuted=assessed.refutation or None))
    return document.DebriefedItem(**fields, result=assessed.result, credited=assessed.result.is_credit)


def progress_report(progress: ApprenticeProgress) -> Report:
    finished, results = progress.reviews + progress.drills, progress.results
    catching = [
        ReportItem(f"{progress.caught} in all, and {progress.caught_lately} in the last five sessions"),
        *(ReportItem(str(caught), severity) for severity, caught in progress.by_severity.items()),
        ReportItem(f"{count(progress.own.of, 'point')} that only you made; a senior has accepted {progress.own.got}"),
    ]
    judging = [
        f"right on {progress.judged_right} that a lesson or a senior has settled",
        f"agreed with {results.get(JudgementResult.AGREED, 0)}, disputed {results.get(JudgementResult.DISPUTED, 0)}, "
        f"and were unsure of {results.get(JudgementResult.UNSURE, 0)}",
    ]
    hints = [f"{count(progress.hints, 'hint')}; {progress.without_hints} of {count(finished, 'session')} needed none"]
    if progress.lists_asked_for:
        hints.append(f"asked to see the findings first, {count(progress.lists_asked_for, 'time')}")
    lessons = []
    for lesson in sorted(progress.lessons, key=lambda lesson: lesson.due):
        due = "now" if lesson.is_due else lesson.due
        lessons.append(ReportItem(f"{lesson.title} (met {lesson.met}, missed {lesson.missed}; due {due})", lesson.id))
    sections = [
        ReportSection("Caught", catching),
        ReportSection("Judging", list(map(ReportItem, judging))),
        ReportSection("Help", list(map(ReportItem, hints))),
        ReportSection("Lessons", lessons, _SEE_ALL),
    ]
    headline = (
        f"{count(progress.reviews, 'review')} and {count(progress.drills, 'drill')} finished. "
        "This is yours alone; `review-loop apprentice export` takes it to another machine."
    )
    note = ", which starts with the lessons that are due" if any(lesson.is_due for lesson in progress.lessons) else ""
    return Report(headline, [], sections if finished else [], f"run `review-loop apprentice drill`{note}.", progress)
