"""What `spec start`, `seal` and `cancel` print. None of it shows the code."""

from collections import Counter

from review_loop.core.change.change import Change
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.records import to_json
from review_loop.core.text import count, list_first, shorten
from review_loop.spec.review.protection import HookState, Protection, SubAgentEvidence
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.seal import SealResult
from review_loop.spec.review.session import ReviewFolder, SpecSession
from review_loop.spec.review.start import StartResult

_IN_BRIEF = "see the brief, or add --full"
_LEFT = {
    UnnumberedReason.OUT_OF_SCOPE: "out of scope",
    UnnumberedReason.BACKGROUND: "background",
    UnnumberedReason.COMMENT: "a comment",
    UnnumberedReason.DIFF: "a diff, kept out of the workspace",
}
_HOOK = {
    HookState.ACTIVE: "The hook was seen active until the seal",
    HookState.LAPSED: "The hook's hold had run out before the seal",
    HookState.NOT_SEEN: "No hook was seen, so nothing stopped the code from being read before the seal",
}
_WRITER = {
    SubAgentEvidence.SEEN: "A fresh sub-agent was seen to write the checks.",
    SubAgentEvidence.CLAIMED: "A fresh sub-agent is said to have written the checks, which was not seen.",
    SubAgentEvidence.NONE: "No fresh sub-agent wrote the checks.",
}


def start_report(started: StartResult) -> Report:
    change, policy, desk, session, check_files = started
    document = {"empty": session is None, **subject_json(change, policy)}
    if desk is None or session is None:
        headline = f"{no_changes_text(change)} No review was started."
        return Report(headline, [], [], NO_CHANGES_NEXT_STEP, document, policy.warnings)
    questions = question_items(session)
    left = [
        # What is in a diff is not printed, since whoever reads this may be the one to write the checks.
        ReportItem(
            f"({_LEFT[each.reason]}) {shorten(each.text, 70) * (each.reason is not UnnumberedReason.DIFF)}",
            f"line {each.line}",
        )
        for each in session.unnumbered
        if each.reason in _LEFT
    ]
    return Report(
        f"{count(len(session.requirements), 'requirement')} from {session.spec_name}"
        + " and the team's lessons" * any(each.lesson for each in session.requirements)
        + f", and {count(len(questions), 'question')}" * bool(questions)
        + ". Do not read the changed code until the checks are sealed.",
        [subject_text(change, policy, session)],
        [
            ReportSection(
                "Requirements", [ReportItem(worded(each), each.id) for each in session.requirements], _IN_BRIEF
            ),
            ReportSection("Questions", questions, "add --full"),
            ReportSection("Not numbered", left, "add --full"),
            ReportSection("The brief", [ReportItem("", str(desk.brief))]),
            ReportSection("Files to create", [ReportItem("", str(file)) for file in check_files], _IN_BRIEF),
        ],
        f"have a fresh sub-agent follow {desk.brief} (or follow it yourself), then run `review-loop spec seal`.",
        document
        | {
            "requirements": to_json(session.requirements),
            "questions": questions_json(session),
            "unnumbered": unnumbered_json(session),
            "brief": str(desk.brief),
            "checks_folder": str(desk.checks),
            "check_files": list(map(str, check_files)),
        },
        policy.warnings,
    )


def seal_report(sealed: SealResult) -> Report:
    session, seal, is_recorded, moved = sealed
    checks = [check for file in seal.files for check in file.checks]
    tied = Counter(name for check in checks for name in check.requirements)
    unchecked = [each for each in session.requirements if each.id not in tied and each.id not in seal.not_checkable]
    size = f"{count(len(checks), 'check')} for {len(tied)} of {count(len(session.requirements), 'requirement')}"
    if is_recorded:
        headline, next_step = f"Sealed {size}. The code may now be read.", "run `review-loop spec run`."
    else:
        headline = f"Ready to seal {size}. Nothing is sealed yet."
        mend = 'add the missing checks, or give each a --not-checkable "R1: REASON". Then ' * bool(unchecked)
        next_step = f"{mend}run `review-loop spec seal` without --dry-run."
    return Report(
        headline,
        [protection_text(seal.protection)],
        [
            ReportSection(
                "No check", [ReportItem(shorten(worded(each), 160), each.id) for each in unchecked], "add --full"
            ),
            ReportSection(
                "Not checkable", [ReportItem(why, name) for name, why in seal.not_checkable.items()], "add --full"
            ),
        ],
        next_step,
        {
            "sealed": is_recorded,
            "files": [{"path": file.path, "sha256": file.sha256} for file in seal.files],
            "checks": [
                {"file": x.file, "name": x.name, "requirements": list(x.requirements), "as_before": x.as_before}
                for x in checks
            ],
            "unchecked": [each.id for each in unchecked],
            "not_checkable": [{"id": name, "reason": why} for name, why in seal.not_checkable.items()],
            "protection": to_json(seal.protection),
        },
        [f"the change has moved on since the workspace was made: {list_first(moved)}."] * bool(moved),
    )


def cancel_report(desk: ReviewFolder | None) -> Report:
    return Report(
        "The spec review is cancelled, and nothing is held back." if desk else "No spec review is open here.",
        [f"Its checks are still in {desk.checks}."] if desk else [],
        [],
        "to start another, run `review-loop spec start SPEC`.",
        {"cancelled": desk is not None},
    )


def worded(requirement: Requirement) -> str:
    return " ".join(requirement.text.split()) + f" (lesson {requirement.lesson})" * bool(requirement.lesson)


def subject_text(change: Change, policy: Policy, session: SpecSession) -> str:
    base = change.base_name[:7] if change.base_name == change.base.commit else change.base_name
    return f"{count(len(change.files), 'file')}: {head_label(session.head_name)} against {base}. {policy_source_text(policy)}"


def subject_json(change: Change, policy: Policy) -> dict[str, object]:
    return {
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        "change": {
            "base": {"ref": change.base_name, "commit": change.base.commit},
            "head": {"ref": change.head_name, "commit": change.head.commit},
        },
    }


def protection_text(protection: Protection) -> str:
    refused = f", and refused {count(protection.refused_reads, 'read')}" * bool(protection.refused_reads)
    again = " An earlier review here had already let this code be read." * protection.was_open_before
    return f"{_HOOK[protection.hook]}{refused * (protection.hook is HookState.ACTIVE)}. {_WRITER[protection.sub_agent]}{again}"


def unnumbered_json(session: SpecSession) -> list[object]:
    return [
        to_json(each) | ({"text": ""} if each.reason is UnnumberedReason.DIFF else {}) for each in session.unnumbered
    ]


def questions_json(session: SpecSession) -> list[dict[str, str | None]]:
    nobody: dict[str, str | None] = dict.fromkeys(("requirement", "lesson", "ask"))
    return [
        *(
            nobody | {"requirement": each.id, "text": f'"{shorten(each.text, 120)}" {each.question}'}
            for each in session.requirements
            if each.question
        ),
        *(nobody | {"text": each.text} for each in session.unnumbered if each.reason is UnnumberedReason.QUESTION),
        *(nobody | each._asdict() for each in session.questions),
    ]


def question_items(session: SpecSession) -> list[ReportItem]:
    return [
        ReportItem(shorten(each["text"] or "", 400), each["requirement"] or f"for {each['ask'] or 'the team'}")
        for each in questions_json(session)
    ]
