"""What the apprentice commands print before the debrief. Until `submit`, none of it depends on the findings (R11)."""

from review_loop.apprentice.hints import RUNGS, hint_text
from review_loop.apprentice.model import Item as Claim
from review_loop.apprentice.model import Reading, Session, Stop
from review_loop.apprentice.steps import Turn, next_step
from review_loop.records import plain
from review_loop.render.report import Code, Item, Report, Section
from review_loop.text import count, some

_ALL = "add --full"
FAIR_WARNING = "You review first. Afterwards you judge an agent's findings, and some of those may be wrong."
DRILL_WARNING = "This is a real change from the history. It may have had a bug put into it, or none."
WHY_WAIT = (
    "The list waits because you only learn to find things by looking before you are told. "
    "If you still want it, ask again, and it is yours with no mark against you."
)


def session_json(session: Session) -> dict[str, object]:
    return {"session": session.number, "stage": session.stage, "drill": bool(session.drill)}


def start_report(session: Session) -> Report:
    document = {
        **session_json(session),
        "empty": False,
        "about": session.about,
        "head": session.head,
        "files": list(session.files),
        "tour": plain(session.tour),
        "lessons": plain(session.lessons),
        "hints": hints_given(session),
        "comments": plain(session.comments),
    }
    return Report(
        f"{'Drill' if session.drill else 'Session'} {session.number}, {session.stage}. It is for: {session.about}",
        [
            f"{count(len(session.files), 'file')}: {some(session.files, 10)}.",
            DRILL_WARNING if session.drill else FAIR_WARNING,
        ],
        [
            Section("A tour first, since this code is new to you", list(map(_stop_item, session.tour)), _ALL),
            Section("Read these lessons", list(map(_lesson_item, session.lessons)), _ALL),
            Section("Hints so far", list(map(Item, hints_given(session)))),
            Section("Your comments so far", [Item(x.text, f"{x.path}:{x.start}") for x in session.comments], _ALL),
        ],
        f"{next_step(session)}.",
        document,
    )


def hints_given(session: Session) -> list[str]:
    return [hint_text(session.target, step + 1) for step in range(len(session.hints))] if session.target else []


def hint_report(session: Session, is_refusal: bool = False) -> Report:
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


def submit_report(session: Session) -> Report:
    points = [Item(each.text, each.path) for each in session.points]
    document = {**session_json(session), "review": session.review, "points": plain(session.points)}
    headline = f"Your review is locked, with {count(len(points), 'point')}."
    return Report(headline, [], [Section("", points, _ALL)], f"{next_step(session)}.", document)


def next_report(turn: Turn) -> Report:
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
        [Section("", [Item("", code=[Code(item.finding.where, item.code.split("\n"))])])],
        f"{next_step(session)}.",
        document | {"item": {"number": index + 1, "of": len(session.items), **claim, "code": item.code}},
    )


def judge_report(turn: Turn) -> Report:
    session, index = turn
    assert index is not None
    item = session.items[index]
    assert item.judgement
    document = {**session_json(session), "item": {"number": index + 1, **claim_json(item)}}
    return Report(f"Recorded: you {stance_text(item)}.", agents_view(item), [], f"{next_step(session)}.", document)


def stance_text(item: Claim) -> str:
    stance = item.judgement.stance if item.judgement else ""
    return "are unsure" if stance == "unsure" else stance


def agents_view(item: Claim) -> list[str]:
    finding, cited = item.finding, item.judgement.lessons if item.judgement else ()
    view = f"The agent calls it: {finding.severity}, {finding.confidence:.0%} sure. {finding.body}"
    return [
        *[view] * bool(finding.body),
        *[f"It cites {', '.join(finding.lessons)}."] * bool(finding.lessons),
        *[f"This one was a decoy. {item.refuted}"] * bool(item.refuted),
        *[f"You cite {', '.join(cited)}, which is active and covers this code."] * bool(cited),
    ]


def claim_json(item: Claim) -> dict[str, object]:
    return {
        "id": item.recorded and f"F-{item.recorded}",
        **plain(item.finding),
        "decoy": bool(item.refuted),
        "refuted": item.refuted or None,
        "judgement": plain(item.judgement),
    }


def _stop_item(stop: Stop) -> Item:
    named = (("Defines", stop.names), ("Tested in", stop.tests), ("Owned by", stop.owners))
    return Item(stop.about, stop.path, [f"{label}: {some(names, 8)}" for label, names in named if names])


def _lesson_item(lesson: Reading) -> Item:
    doubt = [f"A question for {lesson.ask or 'the team'}, and not a rule: it {lesson.doubt}."] * bool(lesson.doubt)
    code = [Code(f"{lesson.path}:{lesson.start}, before the change", lesson.code)] * bool(lesson.code)
    return Item(
        f"{lesson.title} ({lesson.kind}, {lesson.ask or 'the team'})", lesson.id, [f"Why: {lesson.why}", *doubt], code
    )
