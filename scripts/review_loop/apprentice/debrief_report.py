"""The debrief of one session, and a junior's progress over all."""

from datetime import date

from review_loop.apprentice.debrief import AssessedItem, Debrief, JudgementResult, OwnPoint
from review_loop.apprentice.progress import ApprenticeProgress, OutOf
from review_loop.apprentice.report import claim_json, session_json
from review_loop.apprentice.senior_note import senior_note
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count

_ALL = "add --full"
_RESULTS = {
    JudgementResult.AGREED: "You agreed",
    JudgementResult.SAW_THROUGH: "You were right to reject it",
    JudgementResult.BACKED: "You rejected it, and the lesson that you cite counts for you",
    JudgementResult.TAKEN_IN: "You agreed, but it does not hold",
    JudgementResult.UPHELD: "You disagreed, and a senior sides with the agent",
    JudgementResult.DISPUTED: "You disagreed, and either of you may be right",
    JudgementResult.UNSURE: "You were unsure",
}


def debrief_report(debrief: Debrief, note_file: str | None = None) -> Report:
    session, real, note = debrief.session, debrief.real, senior_note(debrief)
    both, theirs = [x for x in real if x.is_caught], [x for x in real if not x.is_caught]
    decoys = [each for each in debrief.assessed if each.refuted]
    behind = {lesson for each in debrief.assessed for lesson in each.lessons}
    lessons = [each for each in session.lessons if each.id in behind]
    titles = ("You found", "The bug") if session.drill else ("Found by both", "Found only by the agent")
    is_compared = session.has_agent_review and not session.drill
    sections = [
        ReportSection(titles[0], [_item(each, debrief) for each in both], _ALL),
        ReportSection(
            "The findings" if session.was_revealed and not session.drill else titles[1],
            [_item(each, debrief) for each in theirs],
            _ALL,
        ),
        ReportSection("Found only by you" if is_compared else "You also said", list(map(_own_item, debrief.own)), _ALL),
        ReportSection("Decoys, and others that do not hold", [_item(each, debrief) for each in decoys], _ALL),
        ReportSection(
            "The lessons behind them", [ReportItem(each.title, each.id, [each.why]) for each in lessons], _ALL
        ),
    ]
    document = {
        **session_json(session),
        "revealed": session.was_revealed,
        "made_from": session.drill or None,
        "both": list(map(_json, both)),
        "only_agent": list(map(_json, theirs)),
        "only_junior": [{"id": each.recorded and each.recorded.id, **to_json(each.point)} for each in debrief.own],
        "decoys": list(map(_json, decoys)),
        "lessons": sorted(behind),
        "hints": len(session.hints),
        "note": note or None,
    }
    about = [session.drill] * bool(session.drill)
    if session.points and real:
        about.append(
            "Your words were matched by place and wording. Correct that with --caught NUMBER or --missed NUMBER."
        )
    step = (
        f"send {note_file or 'the note'} to a senior, whose ruling can become a lesson."
        if note
        else "see `review-loop apprentice progress`, or try `review-loop apprentice drill`."
    )
    if not (session.drill or session.has_agent_review):
        step = "have an agent review it (`review-loop findings submit FILE --apprentice`), then run this again."
    return Report(_headline(debrief), about, sections, step, document)


def _headline(debrief: Debrief) -> str:
    session, real = debrief.session, debrief.real
    caught = sum(each.is_caught for each in real)
    if session.drill and not real:
        return "No bug was put into this one. Like any real change, it may have faults of its own."
    if not (session.drill or session.has_agent_review):
        return "No agent has reviewed this change yet, so there is nothing to compare."
    if session.was_revealed:
        return "Here it is, as you asked. Seeing the answer first is a way to learn too."
    if session.drill:
        return "You found the bug." if caught else "There was a bug, and your review does not seem to have it."
    right = sum(each.result.is_credit for each in debrief.assessed)
    credit = f" You rightly rejected {count(right, 'finding')}." * bool(right)
    return (
        f"{caught} found by both, {len(real) - caught} only by the agent, and {len(debrief.own)} only by you.{credit}"
    )


def _item(each: AssessedItem, debrief: Debrief) -> ReportItem:
    finding, judgement = each.item.finding, each.item.judgement
    details = [each.refuted or finding.body, f"{_RESULTS[each.result]}: {judgement.because}" if judgement else ""]
    code = []
    if debrief.session.drill:
        code = [CodeBlock("In the drill", each.item.code.split("\n"))]
        code += [CodeBlock("In the real code", finding.quote.split("\n"))] * (finding.quote != each.item.code)
    return ReportItem(finding.title, f"{each.number}. {finding.where}", list(filter(None, details)), code)


def _own_item(each: OwnPoint) -> ReportItem:
    ruling = each.recorded and each.recorded.ruling
    said = [f"{ruling.kind.capitalize()} by {ruling.person}. {ruling.why}"] if ruling else []
    return ReportItem(
        each.point.text, f"{each.recorded.id} {each.recorded.finding.where}" if each.recorded else "", said
    )


def _json(each: AssessedItem) -> dict[str, object]:
    return {
        "number": each.number,
        **claim_json(each.item),
        "refuted": each.refuted or None,
        "result": each.result,
        "credited": each.result.is_credit,
    }


def progress_report(progress: ApprenticeProgress, today: date) -> Report:
    def share(each: OutOf) -> str:
        return f"{each.got} of {each.of}"

    due = [each for each in progress.lessons if each.due <= today]
    finished, results = progress.reviews + progress.drills, progress.results
    catching = [
        ReportItem(f"{share(progress.caught)} in all, and {share(progress.caught_lately)} in the last five sessions"),
        *(ReportItem(share(each), severity) for severity, each in progress.by_severity.items()),
        ReportItem(f"{count(progress.own.of, 'point')} that only you made; a senior has accepted {progress.own.got}"),
    ]
    judging = [
        ReportItem(f"right on {share(progress.judged_right)} that a lesson or a senior has settled"),
        ReportItem(
            f"agreed with {results.get(JudgementResult.AGREED, 0)}, disputed {results.get(JudgementResult.DISPUTED, 0)}, "
            f"and were unsure of {results.get(JudgementResult.UNSURE, 0)}"
        ),
    ]
    hints = [
        ReportItem(
            f"{count(progress.hints, 'hint')}; {progress.without_hints} of {count(finished, 'session')} needed none"
        ),
        *[ReportItem(f"the list first, {count(progress.lists_asked_for, 'time')}")] * bool(progress.lists_asked_for),
    ]
    lessons = [
        ReportItem(f"{x.title} (met {x.met}, missed {x.missed}; due {'now' if x in due else x.due})", x.id)
        for x in sorted(progress.lessons, key=lambda each: each.due)
    ]
    document = {
        **to_json(progress),
        "judged_right": to_json(progress.judged_right),
        "lessons": [to_json(each) | {"due": str(each.due), "is_due": each in due} for each in progress.lessons],
    }
    sections = [
        ReportSection("Caught", catching),
        ReportSection("Judging", judging),
        ReportSection("Help", hints),
        ReportSection("Lessons", lessons, _ALL),
    ]
    return Report(
        f"{count(progress.reviews, 'review')} and {count(progress.drills, 'drill')} finished. "
        "This is yours alone; `review-loop apprentice export` takes it to another machine.",
        [],
        sections if finished else [],
        f"run `review-loop apprentice drill`{', which starts with the lessons that are due' * bool(due)}.",
        document,
    )
