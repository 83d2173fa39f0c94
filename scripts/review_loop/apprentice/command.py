"""`review-loop apprentice`."""

import random
import re
import sys
from dataclasses import replace
from datetime import date
from functools import partial
from typing import BinaryIO

import click

from review_loop.apprentice import steps, store
from review_loop.apprentice.debrief import Debrief
from review_loop.apprentice.debrief_report import debrief_report, progress_report
from review_loop.apprentice.diff_report import CONTEXT, diff_report
from review_loop.apprentice.progress import progress as measure
from review_loop.apprentice.report import hint_report, judge_report, next_report, start_report, submit_report
from review_loop.apprentice.senior_note import senior_note
from review_loop.apprentice.session import ApprenticeSession, Opinion
from review_loop.apprentice.start import StartOptions, junior
from review_loop.apprentice.start import start as start_session
from review_loop.apprentice.steps import LONGEST_REVIEW, next_step, session_context
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES, without_findings_files
from review_loop.core.findings.store import unguarded_findings
from review_loop.core.git.refs import Refs
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import write_atomically
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.core.masking import mask
from review_loop.core.options import change_options, current_repository, format_option, full_option, policy_option
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected, protected_if_any
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count, decode_prose
from review_loop.lessons.own_words import default_person
from review_loop.router.load import ChangeSelection, load_change_and_policy

_web_option = click.option("--web", is_flag=True, help="Go on in a page, served on this machine only.")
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
    findings: BinaryIO | None,
    about: str | None,
    tour: bool | None,
    web: bool,
    form: str,
    full: bool,
    **selected: str | None,
) -> None:
    """Begin on a change, or take up your unfinished session on it."""
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected), for_review=True)
    policy.require_whole()
    change = without_findings_files(change)
    if not change.files:
        step = "try `--head BRANCH` for a branch, `--pr NUMBER`, or `review-loop apprentice drill`."
        print_report(Report("Nothing was compared, so no session was started.", [], [], step, {"empty": True}), form)
        return
    wishes = StartOptions(about, tour, findings.read(MAX_FINDINGS_BYTES + 1) if findings else None)
    _begin(start_session(change, policy, wishes, date.today()), web, form, full, policy.warnings)


@apprentice.command()
@click.option("--seed", type=int, help="Make the same choices again.")
@_tour_option
@_web_option
@policy_option
@format_option
@full_option
def drill(seed: int | None, tour: bool | None, web: bool, policy_ref: str | None, form: str, full: bool) -> None:
    """Begin an exercise made from this repository's history and lessons. It needs no model."""
    from review_loop.apprentice.drills import start_drill

    repository = current_repository()
    policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
    policy.require_whole()
    _begin(start_drill(policy, random.Random(seed), tour, date.today()), web, form, full, policy.warnings)


@apprentice.command()
@_web_option
@format_option
@full_option
def status(web: bool, form: str, full: bool) -> None:
    """Show the open session again, and which step is next."""
    with open_ledger(current_repository()) as ledger:
        session = store.open_session(ledger)
    _begin(session, web, form, full, ())


@apprentice.command()
@click.argument("paths", nargs=-1)
@click.option("--context", type=click.IntRange(0), default=CONTEXT, metavar="LINES", help=f"Default: {CONTEXT}.")
@format_option
def diff(paths: tuple[str, ...], context: int, form: str) -> None:
    """Show the session's change, or these files of it."""
    with session_context(current_repository(), date.today()) as seat:
        change, others = seat.change, store.frozen_of(seat.ledger, seat.session).others
    if unknown := set(paths) - set(seat.session.files):
        raise Failure(
            f"{min(unknown)} is not in this change.", "give a path as `review-loop apprentice status` lists it"
        )
    files = tuple(file for file in change.files if not paths or file.path in paths)
    print_report(
        diff_report(replace(change, files=files), others, context, f"{next_step(seat.session)}."), form, full=True
    )


@apprentice.command()
@format_option
def hint(form: str) -> None:
    """A nudge: first a question, then a file, then a place."""
    with session_context(current_repository(), date.today()) as seat:
        session = steps.hint(seat)
    print_report(hint_report(session), form)


class _TakesProse(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A review may start with a bullet, which is no option."""
        return super().parse_args(ctx, [f" {word}" if re.match(r"-.*\s", word) else word for word in args])


@apprentice.command(cls=_TakesProse)
@click.argument("text", default="")
@format_option
def submit(text: str, form: str) -> None:
    """Lock your review: TEXT in plain words, or - for stdin. "I found nothing" is a review."""
    text = decode_prose(sys.stdin.buffer.read(4 * LONGEST_REVIEW + 4), "the review") if text == "-" else text
    with session_context(current_repository(), date.today()) as seat:
        session = steps.submit(seat, text)
    print_report(submit_report(session), form)


@apprentice.command()
@format_option
@full_option
def reveal(form: str, full: bool) -> None:
    """Ask for the findings without reviewing. The first time it gives a hint, and the second time the list."""
    with session_context(current_repository(), date.today()) as seat:
        done = steps.reveal(seat)
    print_report(_debriefed(done) if done else hint_report(seat.session, is_refusal=True), form, full)


@apprentice.command("next")
@format_option
def next_item(form: str) -> None:
    """Show the next finding to judge."""
    with session_context(current_repository(), date.today()) as seat:
        turn = steps.next_item(seat)
    print_report(next_report(turn), form, full=True)


@apprentice.command()
@click.argument("stance", type=click.Choice([each.value for each in Opinion], case_sensitive=False))
@click.option("--because", default="", metavar="TEXT", help="Your reason. Name a lesson if one backs you.")
@format_option
def judge(stance: str, because: str, form: str) -> None:
    """Say what you make of that finding, and then see the agent's view."""
    with session_context(current_repository(), date.today()) as seat:
        turn = steps.judge(seat, Opinion(stance), because)
    print_report(judge_report(turn), form)


@apprentice.command()
@click.option("--skip-rest", is_flag=True, help="Leave the remaining findings unjudged.")
@click.option("--caught", type=int, multiple=True, metavar="NUMBER", help="Your review did have this one.")
@click.option("--missed", type=int, multiple=True, metavar="NUMBER", help="Your review did not have this one.")
@format_option
@full_option
def debrief(skip_rest: bool, caught: tuple[int, ...], missed: tuple[int, ...], form: str, full: bool) -> None:
    """Compare your review with the agent's, and write the note for a senior."""
    with session_context(current_repository(), date.today()) as seat:
        done = steps.debrief(seat, skip_rest, caught, missed)
    print_report(_debriefed(done), form, full)


@apprentice.command()
@policy_option
@format_option
@full_option
def progress(policy_ref: str | None, form: str, full: bool) -> None:
    """What you catch, how you judge, and which lessons are due again."""
    repository = current_repository()
    protected = protected_if_any(Refs(repository), policy_ref)
    policy, today = protected and load_policy(repository, protected), date.today()
    with open_ledger(repository) as ledger:
        sessions, recorded = store.sessions_of(ledger, junior(repository)), unguarded_findings(ledger)[1]
    measured = measure(sessions, recorded, policy, default_person(repository), today)
    print_report(progress_report(measured, today), form, full)


@apprentice.command("export")
def export_sessions() -> None:
    """Print your finished sessions as JSON, to take your progress to another machine."""
    from review_loop.apprentice.transfer import export_progress

    repository = current_repository()
    with open_ledger(repository) as ledger:
        document, left_out = export_progress(ledger, junior(repository))
    warnings = []
    if left_out:
        warnings.append(f"{count(left_out, 'session')} left out: unfinished, or on the files of an unfinished review.")
    elif not document["sessions"]:
        warnings.append(f"{junior(repository)} has no session in this clone.")
    print_report(Report("", [], [], "", document, warnings), "json")


@apprentice.command("import")
@click.argument("file", type=click.File("rb"))
@format_option
def import_sessions(file: BinaryIO, form: str) -> None:
    """Add the sessions in FILE, from `apprentice export`, to your progress here. Nothing is imported twice."""
    from review_loop.apprentice.transfer import import_progress
    from review_loop.core.ledger.external import MAX_BYTES
    from review_loop.panel.ledger.command import trial_render

    repository = current_repository()
    person = junior(repository)

    def count_progress(ledger: Ledger) -> object:
        return measure(store.sessions_of(ledger, person), unguarded_findings(ledger)[1], None, "", date.today())

    name = getattr(file, "name", "the input")
    sessions, added = import_progress(repository, file.read(MAX_BYTES + 1), name, person, trial_render, count_progress)
    headline = f"Imported {count(sessions, 'session')} for {person}: {f'{added:,} new' if added else 'nothing new'}."
    document = {"person": person, "sessions": sessions, "added": added}
    print_report(Report(headline, [], [], "run `review-loop apprentice progress`.", document), form)


def _begin(session: ApprenticeSession, web: bool, form: str, full: bool, warnings: tuple[str, ...]) -> None:
    report = start_report(session)._replace(warnings=warnings)
    if not web:
        print_report(report, form, full)
        return
    from review_loop.apprentice.page.app import make_routes
    from review_loop.core.output.local_server import serve_locally

    def announce(url: str) -> None:
        step = "open it. Ctrl-C stops the page and loses nothing; `review-loop apprentice status --web` brings it back."
        print_report(Report(f"Your page: {url}", [], [], step, {**report.document, "url": url}, warnings), form)

    fix = "run `review-loop apprentice status --web` in your own terminal, or approve it outside the sandbox"
    if_sandboxed = Unfinished("the session is open, but this sandbox allows no page to be served.", fix)
    serve_locally(partial(make_routes, current_repository().root), announce, if_sandboxed)


def _debriefed(done: Debrief) -> Report:
    file = SharedState(current_repository()).folder_to_write() / f"note-{done.session.number}.md"
    if note := senior_note(done):
        write_atomically(file, mask(note))
    return debrief_report(done, str(file))
