"""Bringing what the bot has said on a pull request up to date."""

from collections.abc import Sequence

from review_loop.errors import Failure
from review_loop.findings.model import Finding
from review_loop.github import reviewing
from review_loop.github.answers import answer_commands
from review_loop.github.ballot import gate_of
from review_loop.github.faults import Passing, Refused
from review_loop.github.inline import post_inline
from review_loop.github.panel_part import not_reviewed, reviewed
from review_loop.github.pull import Pull
from review_loop.github.routing import request_reviewers, set_label
from review_loop.github.site import Site
from review_loop.github.summary import Part, Summary, failure_text, route_text
from review_loop.github.text import inert


def talk(site: Site, number: int) -> None:
    pull = Pull(site, number)
    summary = Summary(pull)
    asked, served = answer_commands(pull, summary.part.memory), summary.part.memory.get("asked", 0)
    if not pull.is_open:
        return
    try:
        gate = gate_of(pull)
    except Passing:
        raise
    except Failure as failure:
        summary.show(failure_text(failure), not_reviewed("it could not be routed.", served))
        raise
    top, config = route_text(pull, gate), pull.policy.config.github
    if config.labels and pull.change.files:
        set_label(pull)
    if config.request_reviewers and not pull.about.get("draft"):
        request_reviewers(pull, gate)
    if reviewing.is_reviewed(pull, summary.part.memory, asked):
        summary.show(top, summary.part)
        return
    if why := reviewing.objection(pull, asked=asked > served):
        summary.show(top, not_reviewed(why, served))
        return
    earlier = reviewing.earlier_defects(pull, summary.part.memory)
    summary.show(top, not_reviewed(f"it is still reading {pull.head[:7]}.", served))
    summary.show(top, _review(pull, earlier, asked, served))


def _review(pull: Pull, earlier: Sequence[Finding], asked: int, served: int) -> Part:
    try:
        result = reviewing.review(pull, earlier)
    except (Passing, Refused):
        raise
    except Failure as failure:
        pull.site.log.warnings.append(f"the panel did not sit: {failure.fault} Fix: {failure.fix}")
        return not_reviewed(inert(failure.fault), served)
    if pull.site.access.is_stopping():
        raise Passing("the review was stopped, and what was read is kept.")
    if pull.has_moved():
        raise Passing(f"pull request {pull.number} moved during its review, so those findings were not posted.")
    if why := reviewing.held_for_apprentices(pull):
        return not_reviewed(why, served)
    return reviewed(pull, result, post_inline(pull, result.findings), asked)
