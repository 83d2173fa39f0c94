"""What `spec run` and `spec report` print."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from review_loop.lessons.values import span
from review_loop.mutation.model import Outcome
from review_loop.records import plain
from review_loop.render.formats import WIDTH
from review_loop.render.report import Code, Item, Report, Section
from review_loop.render.spec_start import (
    protection_text,
    question_items,
    questions_json,
    subject_json,
    subject_text,
    unnumbered_json,
    worded,
)
from review_loop.spec.checks import Written
from review_loop.spec.judge import Evidence, Judged, Shows, Status
from review_loop.spec.planting import Planted, survivors
from review_loop.spec.reading import Span, Why
from review_loop.spec.report import Review
from review_loop.spec.requirements import Reason
from review_loop.text import count, shorten, some

_ALL = "add --full"
_MOST_SURVIVORS = 5
_WHY = {
    Why.FAILING: "a failing check goes through it",
    Why.UNREQUESTED: "no check reaches it",
    Why.MISSED: "the checks missed a bug planted there",
    Why.REMOVED: "lines were removed there",
    Why.LATE: "its evidence is a check written after reading",
    Why.UNTRIED: "its planted bugs were not tried against the checks",
    Why.UNPLANTED: "no bug could be planted there",
    Why.NOT_TEXT: "it changed in a way that has no lines",
    Why.NOT_CODE: "it is not code",
    Why.TEST: "the change's own tests",
}
_WRITTEN = {
    Written.ADDED: "added after the seal",
    Written.EDITED: "edited after the seal",
    Written.HELPERS_EDITED: "its imports or helpers were edited after the seal",
    Written.REMOVED: "removed after the seal",
}


def run_report(review: Review) -> Report:
    shown = Counter(each.shows for each in review.evidence if each.tried.written is not Written.REMOVED)
    words = {
        Shows.FAILS: "failed",
        Shows.ERROR: "in error",
        Shows.PROVES: "passed only with the change",
        Shows.HOLDS: "held as before",
        Shows.NOTHING: "proved nothing",
    }
    counted = ", ".join(f"{shown[shows]} {word}" for shows, word in words.items() if shown[shows])
    mend = f"a check in error is not a finding: mend it in {review.checks_folder} and run again, or "
    return Report(
        "Stopped early. " * (not review.run.is_finished)
        + count(shown.total(), "check")
        + f": {counted}" * bool(counted),
        [*_moved(review), _plants_text(review.run.plants), *review.run.notes],
        [
            Section(title, [_check_item(each) for each in review.evidence if each.shows is shows], _ALL)
            for shows, title in ((Shows.FAILS, "Failed"), (Shows.ERROR, "In error"), (Shows.NOTHING, "Prove nothing"))
        ],
        mend * bool(shown[Shows.ERROR] and not _broken_at(review)) + "run `review-loop spec report`.",
        _document(review),
        review.policy.warnings,
    )


def review_report(review: Review, whole: bool) -> Report:
    reading, missed = review.reading, survivors(review.run.plants)
    unrequested = [each for each in reading.spans if each.why is Why.UNREQUESTED]
    unproven = [each.requirement.id for each in review.requirements if each.status is Status.UNPROVEN]
    late = [each.tried for each in review.evidence if each.tried.written is not Written.SEALED]
    shown = missed if whole else missed[:_MOST_SURVIVORS]
    more = [Item(f"and {len(missed) - len(shown):,} more: {_ALL}")] * (len(shown) < len(missed))
    fence = f"Fence: {review.run.fence.summary}" if review.run.fence else "No check was run."
    sections = [
        Section("Requirements", list(_requirement_items(review.requirements, whole)), _ALL),
        Section("Questions", question_items(review.session), _ALL),
        Section("Written after reading", [Item(_WRITTEN[x.written], shorten(x.check.name, 80)) for x in late], _ALL),
        Section(
            "Planted bugs that survived (one for a line; JSON has all)",
            [*(_survivor_item(x, review) for x in shown), *more],
            _ALL,
        ),
        Section("No requirement asked for", [_unrequested_item(each, review, unproven) for each in unrequested], _ALL),
        Section("Still to read", list(_reading_items(reading.spans, whole)), _ALL),
        Section(
            "How far to trust this",
            [
                Item(text)
                for text in (
                    *_unnumbered_text(review),
                    protection_text(review.seal.protection),
                    _plants_text(review.run.plants),
                    *review.run.notes,
                    fence,
                )
            ],
        ),
    ]
    about = [
        f"Still to read: {reading.lines:,} of {count(reading.changed, 'changed line')} ({_percent(review)}%), "
        "blank ones aside. " + subject_text(review.change, review.policy, review.session),
        *_moved(review),
    ]
    return Report(_headline(review), about, sections, _next_step(review), _document(review), review.policy.warnings)


def _headline(review: Review) -> str:
    def having(status: Status) -> list[str]:
        return [each.requirement.id for each in review.requirements if each.status is status]

    parts = [f"{some(having(x), 5)} {x}" for x in (Status.FAILED, Status.UNPROVEN) if having(x)]
    parts += [f"{len(having(Status.MET))} of {count(len(review.requirements), 'requirement')} met"]
    parts += [count(len(asked), "question")] if (asked := question_items(review.session)) else []
    parts += ["no check reaches some of the code"] * any(each.why is Why.UNREQUESTED for each in review.reading.spans)
    parts += ["the run stopped early"] * (not review.run.is_finished)
    is_incomplete = not review.run.is_finished and review.verdict is not Status.FAILED
    return f"{'INCOMPLETE' if is_incomplete else review.verdict.upper()}: {'; '.join(parts)}."


def _next_step(review: Review) -> str:
    if not review.run.is_finished:
        return "run `review-loop spec run` to its end."
    if review.verdict is Status.FAILED:
        return "hold each failing check against the spec and the code. After a fix, run `review-loop spec run`."
    if place := _broken_at(review):
        return f"tell the author that the code does not load, at {place}."
    if review.exit_code:
        return f"mend the checks that are in error, in {review.checks_folder}, and run `review-loop spec run`."
    unproven = [each.requirement.id for each in review.requirements if each.status is Status.UNPROVEN]
    steps = [
        *[f"see whether the code does {some(unproven, 5)}"] * bool(unproven),
        *["read the lines listed above against the spec"] * bool(review.reading.spans),
        *["get the questions answered"] * bool(question_items(review.session)),
    ]
    return f"{', and '.join(steps) or 'ask for the approvals'}."


def _broken_at(review: Review) -> str:
    return next(filter(None, (each.head.broken_at for each in review.run.tried)), "")


def _unnumbered_text(review: Review) -> list[str]:
    left = (Reason.BACKGROUND, Reason.OUT_OF_SCOPE)
    lines = list(dict.fromkeys(str(each.line) for each in review.session.unnumbered if each.reason in left))
    return [f"Taken as background or out of scope, so not checked: the spec's line {some(lines, 12)}."] * bool(lines)


def _percent(review: Review) -> int:
    lines = review.reading.lines
    return max(round(100 * lines / max(1, review.reading.changed)), min(lines, 1))  # Something is never 0%.


def _moved(review: Review) -> list[str]:
    text = f"The change has moved on since the seal ({some(review.moved)}). These results are for it as it is now."
    return [text] * bool(review.moved)


def _requirement_items(judged: Sequence[Judged], whole: bool) -> Iterator[Item]:
    order = list(Status)
    for each in sorted(judged, key=lambda each: order.index(each.status)):
        lead = f"{each.requirement.id} {each.status}" + " (after reading)" * each.is_after_reading
        if whole:
            details = [f"{x.tried.check.name}: {x.why}" for x in each.evidence]
            yield Item(worded(each.requirement), lead, list(dict.fromkeys([each.why, *details])))
        elif each.status is Status.MET:
            proof = f" ({_proof(each)})"
            yield Item(_ends(worded(each.requirement), WIDTH - 4 - len(lead + proof)) + proof, lead)
        else:
            others = [f"{x.tried.check.name}: {x.why}" for x in each.evidence if x.shows in (Shows.ERROR, Shows.FAILS)]
            details = list(dict.fromkeys([each.why, *others]))[:3]
            yield Item(_ends(worded(each.requirement), 300), lead, [shorten(text, 400) for text in details])


def _proof(judged: Judged) -> str:
    shown = Counter(each.shows for each in judged.evidence)
    idle = f"; {shown[Shows.NOTHING]} proved nothing" * bool(shown[Shows.NOTHING])
    return count(shown[Shows.PROVES] + shown[Shows.HOLDS], "check") + ", as before" * (not shown[Shows.PROVES]) + idle


def _ends(text: str, width: int) -> str:
    """Requirements from one list start alike, so the end is kept too."""
    if len(text) <= width:
        return text
    start = text[: width // 2 - 2].rsplit(" ", 1)[0]
    return f"{start} ... {text[len(start) + 5 - width :].split(' ', 1)[-1]}"


def _check_item(each: Evidence) -> Item:
    check = each.tried.check
    return Item(each.why, f"{check.file}:{check.line} {shorten(check.name, 80)}")


def _plants_text(plants: Sequence[Planted]) -> str:
    def side(name: str, outcomes: Sequence[Outcome | None]) -> str:
        tried = [each for each in outcomes if each and each is not Outcome.UNBUILDABLE]
        left = outcomes.count(None)
        caught = f"{name} caught {sum(not each.is_missed for each in tried)} of {len(tried)}"
        return (
            f"none was tried against {name}" if left == len(outcomes) else caught + f" ({left} not tried)" * bool(left)
        )

    if not plants:
        return "There was nowhere to plant a bug."
    checks, tests = (
        side("the checks", [x.checks for x in plants]),
        side("the project's tests", [x.tests for x in plants]),
    )
    return f"{count(len(plants), 'planted bug')}: {checks}; {tests}."


def _survivor_item(each: Planted, review: Review) -> Item:
    plant, old = each.plant, each.plant.before.split("\n")
    rows = textwrap.dedent(f"{plant.before}\n{plant.after}").split("\n")
    diff = [f"{'-' if index < len(old) else '+'} {row}" for index, row in enumerate(rows) if row.strip()]
    # A check that fails already cannot catch a plant, which may even be the fix.
    names = {"checks": "the checks" + " that pass" * (review.verdict is Status.FAILED), "tests": "the project's tests"}
    missed = " and ".join(names[side] for side in each.missed_by)
    return Item("", f"{plant.path}:{plant.line}", code=[Code(f"missed by {missed}", diff)])


def _unrequested_item(place: Span, review: Review, unproven: Sequence[str]) -> Item:
    lines = next(file.new_lines for file in review.change.files if file.path == place.path)
    caveat = f" (it may be for {some(unproven)})" * bool(unproven)
    return Item(
        f"`{shorten(lines[place.start - 1], 80)}`: no check reaches it{caveat}",
        f"{place.path}:{span(place.start, place.end)}",
    )


def _reading_items(spans: Sequence[Span], whole: bool) -> Iterator[Item]:
    for (why, path), group in groupby(spans, lambda each: (each.why, each.path)):
        ranges = [span(each.start, each.end) for each in group]
        yield Item(_WHY[why], f"{path}:{some(ranges, len(ranges) if whole else 30)}")


def _document(review: Review) -> dict[str, object]:
    run, reading = review.run, review.reading

    def place(each: Span) -> dict[str, object]:
        return {"path": each.path, "start": each.start, "end": each.end, "lines": each.lines, "why": each.why}

    return {
        "verdict": review.verdict if run.is_finished or review.verdict is Status.FAILED else "incomplete",
        "finished": run.is_finished,
        **subject_json(review.change, review.policy),
        "moved_since_seal": list(review.moved),
        "requirements": [
            plain(each.requirement) | {"status": each.status, "why": each.why, "after_reading": each.is_after_reading}
            for each in review.requirements
        ],
        "checks": list(map(_check_json, review.evidence)),
        "questions": questions_json(review.session),
        "unnumbered": unnumbered_json(review.session),
        "mutants": list(map(_planted_json, run.plants)),
        "survivors": list(map(_planted_json, survivors(run.plants))),
        "unrequested": [place(each) for each in reading.spans if each.why is Why.UNREQUESTED],
        "to_read": {
            "lines": reading.lines,
            "changed": reading.changed,
            "share": _percent(review) / 100,
            "places": list(map(place, reading.spans)),
        },
        "protection": plain(review.seal.protection),
        "fence": run.fence and {"level": run.fence.level, "summary": run.fence.summary},
        "notes": list(run.notes),
    }


def _check_json(each: Evidence) -> dict[str, object]:
    check = each.tried.check
    return {
        "file": check.file,
        "name": check.name,
        "line": check.line,
        "requirements": list(check.requirements),
        "as_before": check.as_before,
        "written": each.tried.written,
        "head": each.tried.head.seen,
        "base": each.tried.base.seen,
        "shows": each.shows,
        "why": each.why,
    }


def _planted_json(each: Planted) -> dict[str, object]:
    path, line, kind, before, after = each.plant[:5]
    return {
        "path": path,
        "line": line,
        "kind": kind,
        "before": before,
        "after": after,
        "checks": each.checks,
        "tests": each.tests,
    }
