"""What the apprentice commands print before the debrief. Until `submit`, none of it depends on the findings (R11)."""

from review_loop.apprentice.hints import RUNGS, hint_text
from review_loop.apprentice.session import ApprenticeSession, AssignedLesson, SessionItem, TourStop
from review_loop.apprentice.steps import CurrentItem, next_step
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count, list_first

_ALL = "add --full"
FAIR_WARNING = "You review first. Afterwards you judge an agent's findings, and some of those may be wrong."
DRILL_WARNING = "This is a real change from the history. It may have had a bug put into it, or none."
WHY_WAIT = (
    "The list waits because you only learn to find things by looking before you are told. "
    "If you still want it, ask again, and it is yours with no mark against you."
)


def session_json(session: ApprenticeSession) -> dict[str, object]:
    return {"session": session.number, "stage": session.stage, "drill": bool(session.drill)}


def start_report(session: ApprenticeSession) -> Report:
    document = {
        **session_json(session),
        "empty": False,
        "about": session.about,
        "head": session.head,
        "files": list(session.files),
        "tour": to_json(session.tour),
        "lessons": to_json(session.lessons),
        "hints": hints_given(session),
        "comments": to_json(session.comments),
    }
    return Report(
        f"{'Drill' if session.drill else 'Session'} {session.number}, {session.stage}. It is for: {session.about}",
        [
            f"{count(len(session.files), 'file')}: {list_first(session.files, 10)}.",
            DRILL_WARNING if session.drill else FAIR_WARNING,
        ],
        [
            ReportSection("A tour first, since this code is new to you", list(map(_stop_item, session.tour)), _ALL),
            ReportSection("Read these lessons", list(map(_lesson_item, session.lessons)), _ALL),
            ReportSection("Hints so far", list(map(ReportItem, hints_given(session)))),
            ReportSection(
                "Your comments so far", [ReportItem(x.text, f"{x.path}:{x.start}") for x in session.comments], _ALL
            ),
        ],
        f"{next_step(session)}.",
        document,
    )


def hints_given(session: ApprenticeSession) -> list[str]:
    return [hint_text(session.target, step + 1) for step in range(len(session.hints))] if session.target else []


def hint_report(session: ApprenticeSession, is_refusal: bool = False) -> Report:
    step, text = len(session.hints), hints_given(session)[-1]
    about = ["A hint says where looking pays, and not that anything is there."] * (step > 1)
    more = "That was the last hint. " * (step == len(RUNGS))
    return Report(
        f"Hint {step} of {len(RUNGS)}: {text}",
        [*about, *[WHY_WAIT] * is_refusal],
        [],
        f"{more}{'W' if more else 'w'}hen you have looked, run `review-loop apprentice submit TEXT`.",
        {**session_json(session), "hint": {"step": step, "rung": RUNGS[step - 1], "text": text}},
    )


def submit_report(session: ApprenticeSession) -> Report:
    points = [ReportItem(each.text, each.path) for each in session.points]
    document = {**session_json(session), "review": session.review, "points": to_json(session.points)}
    headline = f"Your review is locked, with {count(len(points), 'point')}."
    return Report(headline, [], [ReportSection("", points, _ALL)], f"{next_step(session)}.", document)


def next_report(turn: CurrentItem) -> Report:
    session, index = turn
    document = {**session_json(session), "awaits_agent": not (session.drill or session.has_agent_review), "item": None}
    if document["awaits_agent"]:
        step = "have an agent review it, and record that with `review-loop findings submit FILE --apprentice`."
        return Report("No agent has reviewed this change yet.", [], [], step, document)
    if index is None:
        return Report("There is nothing more to judge.", [], [], f"{next_step(session)}.", document)
    item = session.items[index]
    claim = {name: getattr(item.finding, name) for name in ("path", "start", "end", "title")}
    return Report(
        f"Finding {index + 1} of {len(session.items)}: {item.finding.title}",
        ["Is it right? The agent's reasoning comes after yours."],
        [ReportSection("", [ReportItem("", code=[CodeBlock(item.finding.where, item.code.split("\n"))])])],
        f"{next_step(session)}.",
        document | {"item": {"number": index + 1, "of": len(session.items), **claim, "code": item.code}},
    )


def judge_report(turn: CurrentItem) -> Report:
    session, index = turn
    assert index is not None
    item = session.items[index]
    assert item.judgement
    document = {**session_json(session), "item": {"number": index + 1, **claim_json(item)}}
    return Report(f"Recorded: you {stance_text(item)}.", agents_view(item), [], f"{next_step(session)}.", document)


def stance_text(item: SessionItem) -> str:
    stance = item.judgement.stance if item.judgement else ""
    return "are unsure" if stance == "unsure" else stance


def agents_view(item: SessionItem) -> list[str]:
    finding, cited = item.finding, item.judgement.lessons if item.judgement else ()
    view = f"The agent calls it: {finding.severity}, {finding.confidence:.0%} sure. {finding.body}"
    return [
        *[view] * bool(finding.body),
        *[f"It cites {', '.join(finding.lessons)}."] * bool(finding.lessons),
        *[f"This one was a decoy. {item.refuted}"] * bool(item.refuted),
        *[f"You cite {', '.join(cited)}, which is active and covers this code."] * bool(cited),
    ]


def claim_json(item: SessionItem) -> dict[str, object]:
    return {
        "id": item.recorded and f"F-{item.recorded}",
        **to_json(item.finding),
        "decoy": bool(item.refuted),
        "refuted": item.refuted or None,
        "judgement": to_json(item.judgement),
    }


def _stop_item(stop: TourStop) -> ReportItem:
    named = (("Defines", stop.names), ("Tested in", stop.tests), ("Owned by", stop.owners))
    return ReportItem(stop.about, stop.path, [f"{label}: {list_first(names, 8)}" for label, names in named if names])


def _lesson_item(lesson: AssignedLesson) -> ReportItem:
    doubt = [f"A question for {lesson.ask or 'the team'}, and not a rule: it {lesson.doubt}."] * bool(lesson.doubt)
    code = [CodeBlock(f"{lesson.path}:{lesson.start}, before the change", lesson.code)] * bool(lesson.code)
    return ReportItem(
        f"{lesson.title} ({lesson.kind}, {lesson.ask or 'the team'})", lesson.id, [f"Why: {lesson.why}", *doubt], code
    )
