"""`review-loop lessons suggest`, and its report."""

from datetime import date
from pathlib import Path

import click

from review_loop.core.git.repository import Repository
from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count
from review_loop.lessons.drafts.report import DRAFTS_NEXT_STEP, drafts_section
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.suggestions.suggest import Suggestions, suggest_lessons


@click.command()
@click.option(
    "--limit", type=click.IntRange(1, 200), default=10, metavar="N", help="How many to show, up to 200. Default: 10."
)
@policy_option
@format_option
@full_option
def suggest(limit: int, policy_ref: str | None, form: str, full: bool) -> None:
    """Find where a lesson is probably needed, and who to ask."""
    repository = Repository(Path.cwd(), may_fetch=False)
    workspace = LessonWorkspace(repository, Path.cwd(), policy_ref, date.today())
    policy = load_policy(repository, workspace.protected or find_protected(workspace.refs, policy_ref))
    policy.require_whole()
    print_report(_report(suggest_lessons(workspace, policy, limit)), form, full)


def _report(suggestions: Suggestions) -> Report:
    drafts, policy, left_out = suggestions.drafts, suggestions.policy, suggestions.left_out
    places = f"{count(suggestions.found, 'place')} where a lesson may be needed"
    if len(drafts) < suggestions.found:
        headline = f"The top {len(drafts)} of {places}; --limit shows more."
    else:
        headline = f"{places}." if drafts else "No place was found where a lesson is needed."
    read = f"{count(suggestions.read.commits, 'commit')} and {count(suggestions.read.files, 'source file')}"
    about = [f"Read {read} of {policy.ref} at {policy.commit[:10]}, and the ledger."]
    if left_out.dismissed or left_out.covered:
        about.append(f"Left out: {left_out.dismissed:,} dismissed, {left_out.covered:,} with a lesson already.")
    step = DRAFTS_NEXT_STEP if drafts else "when someone explains odd code, record it with `review-loop lessons add`."
    return Report(headline, about, [drafts_section(drafts)], step, suggestions, suggestions.warnings)
