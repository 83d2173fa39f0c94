"""The debrief of one session, and a junior's progress over all."""

from datetime import date

from review_loop.apprentice.outcome import Assessed, Debrief, Own, Result
from review_loop.apprentice.progress import Progress, Share
from review_loop.records import plain
from review_loop.render.apprentice import claim_json, session_json
from review_loop.render.note import senior_note
from review_loop.render.report import Code, Item, Report, Section
from review_loop.text import count

_ALL = "add --full"
_RESULTS = {
    Result.AGREED: "You agreed",
    Result.SAW_THROUGH: "You were right to reject it",
    Result.BACKED: "You rejected it, and the lesson that you cite counts for you",
    Result.TAKEN_IN: "You agreed, but it does not hold",
    Result.UPHELD: "You disagreed, and a senior sides with the agent",
    Result.DISPUTED: "You disagreed, and either of you may be right",
    Result.UNSURE: "You were unsure",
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
        Section(titles[0], [_item(each, debrief) for each in both], _ALL),
        Section(
            "The findings" if session.was_revealed and not session.drill else titles[1],
            [_item(each, debrief) for each in theirs],
            _ALL,
        ),
        Section("Found only by you" if is_compared else "You also said", list(map(_own_item, debrief.own)), _ALL),
        Section("Decoys, and others that do not hold", [_item(each, debrief) for each in decoys], _ALL),
        Section("The lessons behind them", [Item(each.title, each.id, [each.why]) for each in lessons], _ALL),
    ]
    document = {
        **session_json(session),
        "revealed": session.was_revealed,
        "made_from": session.drill or None,
        "both": list(map(_json, both)),
        "only_agent": list(map(_json, theirs)),
        "only_junior": [{"id": each.recorded and each.recorded.id, **plain(each.point)} for each in debrief.own],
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


def _item(each: Assessed, debrief: Debrief) -> Item:
    finding, judgement = each.item.finding, each.item.judgement
    details = [each.refuted or finding.body, f"{_RESULTS[each.result]}: {judgement.because}" if judgement else ""]
    code = []
    if debrief.session.drill:
        code = [Code("In the drill", each.item.code.split("\n"))]
        code += [Code("In the real code", finding.quote.split("\n"))] * (finding.quote != each.item.code)
    return Item(finding.title, f"{each.number}. {finding.where}", list(filter(None, details)), code)


def _own_item(each: Own) -> Item:
    ruling = each.recorded and each.recorded.ruling
    said = [f"{ruling.kind.capitalize()} by {ruling.person}. {ruling.why}"] if ruling else []
    return Item(each.point.text, f"{each.recorded.id} {each.recorded.finding.where}" if each.recorded else "", said)


def _json(each: Assessed) -> dict[str, object]:
    return {
        "number": each.number,
        **claim_json(each.item),
        "refuted": each.refuted or None,
        "result": each.result,
        "credited": each.result.is_credit,
    }


def progress_report(progress: Progress, today: date) -> Report:
    def share(each: Share) -> str:
        return f"{each.got} of {each.of}"

    due = [each for each in progress.lessons if each.due <= today]
    finished, results = progress.reviews + progress.drills, progress.results
    catching = [
        Item(f"{share(progress.caught)} in all, and {share(progress.caught_lately)} in the last five sessions"),
        *(Item(share(each), severity) for severity, each in progress.by_severity.items()),
        Item(f"{count(progress.own.of, 'point')} that only you made; a senior has accepted {progress.own.got}"),
    ]
    judging = [
        Item(f"right on {share(progress.judged_right)} that a lesson or a senior has settled"),
        Item(
            f"agreed with {results.get(Result.AGREED, 0)}, disputed {results.get(Result.DISPUTED, 0)}, "
            f"and were unsure of {results.get(Result.UNSURE, 0)}"
        ),
    ]
    hints = [
        Item(f"{count(progress.hints, 'hint')}; {progress.without_hints} of {count(finished, 'session')} needed none"),
        *[Item(f"the list first, {count(progress.lists_asked_for, 'time')}")] * bool(progress.lists_asked_for),
    ]
    lessons = [
        Item(f"{x.title} (met {x.met}, missed {x.missed}; due {'now' if x in due else x.due})", x.id)
        for x in sorted(progress.lessons, key=lambda each: each.due)
    ]
    document = {
        **plain(progress),
        "judged_right": plain(progress.judged_right),
        "lessons": [plain(each) | {"due": str(each.due), "is_due": each in due} for each in progress.lessons],
    }
    sections = [
        Section("Caught", catching),
        Section("Judging", judging),
        Section("Help", hints),
        Section("Lessons", lessons, _ALL),
    ]
    return Report(
        f"{count(progress.reviews, 'review')} and {count(progress.drills, 'drill')} finished. "
        "This is yours alone; `review-loop apprentice export` takes it to another machine.",
        [],
        sections if finished else [],
        f"run `review-loop apprentice drill`{', which starts with the lessons that are due' * bool(due)}.",
        document,
    )
