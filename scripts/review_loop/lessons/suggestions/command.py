"""Suggested lessons as a report.

`review-loop lessons suggest`.
"""

from datetime import date
from pathlib import Path

import click

from review_loop.core.git.repository import Repository
from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.report import Report, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count
from review_loop.lessons.drafts.report import SETTLE_DRAFTS, draft_document, draft_item
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.suggestions.suggest import Suggestions, suggest_lessons

_BY_HAND = "when someone explains odd code, record it with `review-loop lessons add`."


def suggestions_report(suggestions: Suggestions) -> Report:
    drafts, ref = suggestions.drafts, suggestions.ref
    places = f"{count(suggestions.found, 'place')} where a lesson may be owed"
    if len(drafts) < suggestions.found:
        headline = f"The top {len(drafts)} of {places}; --limit shows more."
    else:
        headline = f"{places}." if drafts else "No place was found where a lesson is owed."
    read = f"{count(suggestions.commits, 'commit')} and {count(suggestions.files, 'source file')}"
    about = [f"Read {read} of {ref.name} at {ref.commit[:10]}, and the ledger."]
    if suggestions.dismissed or suggestions.covered:
        about.append(f"Left out: {suggestions.dismissed:,} dismissed, {suggestions.covered:,} with a lesson already.")
    document = {
        "policy": {"ref": ref.name, "commit": ref.commit},
        "read": {"commits": suggestions.commits, "files": suggestions.files},
        "found": suggestions.found,
        "left_out": {"dismissed": suggestions.dismissed, "covered": suggestions.covered},
        "drafts": [draft_document(draft) for draft in drafts],
        "warnings": suggestions.warnings,
    }
    section = ReportSection("", [draft_item(draft) for draft in drafts], "add --full")
    return Report(headline, about, [section], SETTLE_DRAFTS if drafts else _BY_HAND, document, suggestions.warnings)


@click.command()
@click.option(
    "--limit", type=click.IntRange(1, 200), default=10, metavar="N", help="How many to show, up to 200. Default: 10."
)
@policy_option
@format_option
@full_option
def suggest(limit: int, policy_ref: str | None, form: str, full: bool) -> None:
    """Find where a lesson is probably owed, and who to ask."""
    repository = Repository(Path.cwd(), may_fetch=False)
    desk = LessonWorkspace(repository, Path.cwd(), policy_ref, date.today())
    policy = load_policy(repository, desk.protected or find_protected(desk.refs, policy_ref))
    policy.require_whole()
    print_report(suggestions_report(suggest_lessons(desk, policy, limit)), form, full)
