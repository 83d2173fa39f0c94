"""`review-loop apprentice`."""

import re
import sys
from random import Random
from typing import Any, BinaryIO

import click
from msgspec.structs import replace

from review_loop.apprentice import report, steps
from review_loop.apprentice.debrief import Debrief, senior_note
from review_loop.apprentice.document import NoSessionDocument
from review_loop.apprentice.progress import measure_progress
from review_loop.apprentice.session import ApprenticeSession, Opinion
from review_loop.apprentice.start import current_junior, start_session
from review_loop.apprentice.steps import session_context
from review_loop.apprentice.store import current_session, sessions_of
from review_loop.core.errors import Failure
from review_loop.core.findings.intake import MAX_SARIF_BYTES, without_findings_files
from review_loop.core.findings.open_session import session_change
from review_loop.core.findings.store import unguarded_findings
from review_loop.core.git.refs import Refs
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import write_atomically
from review_loop.core.ledger.database import open_ledger
from review_loop.core.masking import mask
from review_loop.core.options import change_options, current_repository, format_option, full_option, policy_option
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected, protected_if_any
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import decode_prose
from review_loop.lessons.own_words import default_person
from review_loop.router.load import ChangeSelection, load_change_and_policy

_web_option = click.option("--web", is_flag=True, help="Continue in a web page, served on this machine only.")
_tour_option = click.option("--tour/--no-tour", default=None, help="Default: a tour if the code is new to you.")


@click.group()
def apprentice() -> None:
    """Learn to review: you go first, then judge what an agent found."""


@apprentice.command()
@change_options
@click.option("--findings", type=click.File("rb"), metavar="FILE", help="An agent's, held back until you submit.")
@click.option("--about", metavar="TEXT", help="What the change is for. Default: its commit messages.")
@_tour_option
@_web_option
@format_option
@full_option
def start(
    findings: BinaryIO | None, about: str | None, tour: bool | None, web: bool, form: str, full: bool, **selected: Any
) -> None:
    """Start a session on a change, or resume your unfinished one."""
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected), for_review=True)
    policy.require_whole(change.all_names)
    change = without_findings_files(change)
    if not change.files:
        step = "try `--head BRANCH` for a branch, `--pr NUMBER`, or `review-loop apprentice drill`."
        headline = "Nothing was compared, so no session was started."
        print_report(Report(headline, [], [], step, NoSessionDocument()), form)
        return
    data = findings.read(MAX_SARIF_BYTES + 1) if findings else None
    session = start_session(change, policy, about=about, tour=tour, findings=data)
    _show_session(session, web, form, full, policy.warnings)


@apprentice.command()
@click.option("--seed", type=int, help="Make the same choices again.")
@_tour_option
@_web_option
@policy_option
@format_option
@full_option
def drill(seed: int | None, tour: bool | None, web: bool, policy_ref: str | None, form: str, full: bool) -> None:
    """Start an exercise made from this repository's history and lessons. It needs no model."""
    from review_loop.apprentice.drills import start_drill

    repository = current_repository()
    policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
    policy.require_whole()
    _show_session(start_drill(policy, Random(seed), tour), web, form, full, policy.warnings)


@apprentice.command()
@_web_option
@format_option
@full_option
def status(web: bool, form: str, full: bool) -> None:
    """Show the open session again, and which step is next."""
    with open_ledger(current_repository()) as ledger:
        session = current_session(ledger)
    _show_session(session, web, form, full, ())


@apprentice.command()
@click.argument("paths", nargs=-1)
@click.option("--context", "context_lines", type=click.IntRange(0), default=6, metavar="LINES", help="Default: 6.")
@format_option
def diff(paths: tuple[str, ...], context_lines: int, form: str) -> None:
    """Show the session's change, or these files of it."""
    with session_context(current_repository()) as context:
        files, not_text = context.change.files, session_change(context.ledger).others
    if unknown := set(paths) - set(context.session.files):
        fix = "give a path as `review-loop apprentice status` lists it"
        raise Failure(f"{min(unknown)} is not in this change.", fix)
    chosen, step = [file for file in files if not paths or file.path in paths], f"{steps.next_step(context.session)}."
    print_report(report.diff_report(chosen, not_text, context_lines, step), form, full=True)


@apprentice.command()
@format_option
def hint(form: str) -> None:
    """Get a hint: first a question, then a file, then some lines."""
    with session_context(current_repository()) as context:
        steps.hint(context)
    print_report(report.hint_report(context.session), form)


class _ProseCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A review may start with a bullet, which click would take for an option."""
        return super().parse_args(ctx, [f" {word}" if re.match(r"-.*\s", word) else word for word in args])


@apprentice.command(cls=_ProseCommand)
@click.argument("text", default="")
@format_option
def submit(text: str, form: str) -> None:
    """Lock your review: TEXT in plain words, or - for stdin. "I found nothing" is a review."""
    text = decode_prose(sys.stdin.buffer.read(4 * steps.MAX_TEXT_LENGTH + 4), "the review") if text == "-" else text
    with session_context(current_repository()) as context:
        steps.submit(context, text)
    print_report(report.submit_report(context.session), form)


@apprentice.command()
@format_option
@full_option
def reveal(form: str, full: bool) -> None:
    """Ask for the findings without reviewing. The first time it gives a hint, and the second time the list."""
    with session_context(current_repository()) as context:
        result = steps.reveal(context)
    if result:
        _show_debrief(result, form, full)
    else:
        print_report(report.hint_report(context.session, instead_of_reveal=True), form, full)


@apprentice.command("next")
@format_option
def next_item(form: str) -> None:
    """Show the next finding to judge."""
    with session_context(current_repository()) as context:
        index = steps.next_item(context)
    print_report(report.next_item_report(context.session, index), form, full=True)


@apprentice.command()
@click.argument("opinion", type=click.Choice([opinion.value for opinion in Opinion], case_sensitive=False))
@click.option("--because", default="", metavar="TEXT", help="Your reason. Name a lesson if one backs you.")
@format_option
def judge(opinion: str, because: str, form: str) -> None:
    """Say whether you think that finding is right, and then see the agent's reasoning."""
    with session_context(current_repository()) as context:
        index = steps.judge(context, Opinion(opinion), because)
    print_report(report.judge_report(context.session, index), form)


@apprentice.command()
@click.option("--skip-rest", is_flag=True, help="Leave the remaining findings unjudged.")
@click.option("--caught", type=int, multiple=True, metavar="NUMBER", help="Your review did have this one.")
@click.option("--missed", type=int, multiple=True, metavar="NUMBER", help="Your review did not have this one.")
@format_option
@full_option
def debrief(skip_rest: bool, caught: tuple[int, ...], missed: tuple[int, ...], form: str, full: bool) -> None:
    """Compare your review with the agent's, and write the note for a senior."""
    with session_context(current_repository()) as context:
        result = steps.debrief(context, skip_rest, caught, missed)
    _show_debrief(result, form, full)


@apprentice.command()
@policy_option
@format_option
@full_option
def progress(policy_ref: str | None, form: str, full: bool) -> None:
    """Show what you catch, how you judge, and which lessons are due again."""
    repository = current_repository()
    protected = protected_if_any(Refs(repository), policy_ref)
    policy = protected and load_policy(repository, protected)
    with open_ledger(repository) as ledger:
        sessions, findings = sessions_of(ledger, current_junior(repository)), unguarded_findings(ledger)[1]
    measured = measure_progress(sessions, findings, policy, default_person(repository))
    print_report(report.progress_report(measured), form, full)


@apprentice.command("export")
def export_sessions() -> None:
    """Print your finished sessions as JSON, to take your progress to another machine."""
    from review_loop.apprentice.transfer import export_progress

    repository = current_repository()
    print_report(export_progress(repository, current_junior(repository)), "json")


@apprentice.command("import")
@click.argument("file", type=click.File("rb"))
@format_option
def import_sessions(file: BinaryIO, form: str) -> None:
    """Add the sessions in FILE, from `apprentice export`, to your progress here. Nothing is imported twice."""
    from review_loop.apprentice.transfer import import_progress

    repository = current_repository()
    print_report(import_progress(repository, file, current_junior(repository)), form)


def _show_session(session: ApprenticeSession, web: bool, form: str, full: bool, warnings: tuple[str, ...]) -> None:
    start_report = report.start_report(session)._replace(warnings=warnings)
    if not web:
        print_report(start_report, form, full)
        return
    from review_loop.apprentice.page.app import serve_page

    def announce(url: str) -> None:
        step = "open it. Ctrl-C stops the page and loses nothing; `review-loop apprentice status --web` brings it back."
        print_report(Report(f"Your page: {url}", [], [], step, replace(start_report.document, url=url), warnings), form)

    serve_page(current_repository(), announce)


def _show_debrief(result: Debrief, form: str, full: bool) -> None:
    file = SharedState(current_repository()).folder_to_write() / f"note-{result.session.number}.md"
    if note := senior_note(result):
        write_atomically(file, mask(note))
    print_report(report.debrief_report(result, str(file)), form, full)
