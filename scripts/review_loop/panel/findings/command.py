"""`review-loop findings`."""

import sys
from datetime import date
from typing import BinaryIO, NamedTuple

import click

from review_loop.apprentice.steps import session_context
from review_loop.core.change.frozen import change_key
from review_loop.core.errors import Failure
from review_loop.core.findings import store
from review_loop.core.findings.finding import AssessedFinding, Finding, RulingKind, RunSource
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES, read_submitted_findings, without_findings_files
from review_loop.core.findings.lesson_answers import reassess_findings
from review_loop.core.findings.quotes import file_lines
from review_loop.core.findings.store import RunOrigin
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.lesson import KINDS, Kind
from review_loop.core.masking import remember_secrets_in
from review_loop.core.options import change_options, current_repository, format_option, full_option, policy_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.lessons.editing.add import read_expiry
from review_loop.lessons.override import OverrideRequest, default_kind, lesson_from_override
from review_loop.lessons.own_words import own_words_note, prompt_until_valid, read_why, require_person, why_options
from review_loop.panel.findings.pasted import read_pasted
from review_loop.panel.findings.report import list_report, ruling_report, submitted_report, withheld_report
from review_loop.panel.ledger.numbers import last_run, refuse_if_renumbered
from review_loop.panel.store import outdated_runs
from review_loop.router.load import ChangeSelection, load_change_and_policy

_by_option = click.option("--by", metavar="WHO", help="Who rules. Default: git config github.user, or user.name.")
_from_option = click.option(
    "--from", "source", metavar="FILE", type=click.File("rb"), help="A junior's note or a review comment; - for stdin."
)
_item_option = click.option("--item", type=click.IntRange(1), metavar="NUMBER", help="Which one, if it holds several.")


@click.group()
def findings() -> None:
    """Record an agent's findings, and rule on them."""


@findings.command()
@click.argument("file", type=click.File("rb"))
@change_options
@click.option("--apprentice", is_flag=True, help="They are for the open apprentice session's change, as it was kept.")
@click.option("--reviewer", default="agent", metavar="NAME", help="What made them.")
@click.option("--dry-run", is_flag=True, help="Only check them.")
@format_option
@full_option
def submit(
    file: BinaryIO, apprentice: bool, reviewer: str, dry_run: bool, form: str, full: bool, **selected: str | None
) -> None:
    """Check the findings in FILE, JSON or - for stdin, and record them. Says what to mend."""
    repository, today = current_repository(), date.today()
    if apprentice and any(selected.values()):
        raise Failure("--apprentice already says what the change is.", "leave out the other options that name one")
    if apprentice:
        with session_context(repository, today) as seat:
            change, policy, session = seat.change, seat.policy, seat.session
        origin = RunOrigin.of(change, session.change_key, policy.ref.commit)._replace(head=session.head)
    else:
        change, policy = load_change_and_policy(repository, ChangeSelection(**selected))
        change = without_findings_files(change)
        origin = RunOrigin.of(change, change_key(change), policy.ref.commit)
    policy.require_whole()
    weighed, warnings = read_submitted_findings(
        file.read(MAX_FINDINGS_BYTES + 1), getattr(file, "name", "stdin"), change, policy, today
    )
    warnings += policy.warnings
    with open_ledger(repository, write=not dry_run) as ledger:
        run = None if dry_run else store.record_run(ledger, RunSource.AGENT, reviewer, origin, weighed)
        given = store.released_findings(ledger)
    if given.is_withheld and not any(each.number == run for each in given.runs):
        print_report(withheld_report("They hold up, and are not shown" if dry_run else "Recorded, and not shown"), form)
    else:
        shown = weighed if dry_run else [each for each in given.findings if each.run.number == run]
        print_report(submitted_report(run, shown, warnings), form, full)


@findings.command("list")
@click.option("--all", "every", is_flag=True, help="Those of every change, and not only the last one reviewed.")
@policy_option
@format_option
@full_option
def list_findings(every: bool, policy_ref: str | None, form: str, full: bool) -> None:
    """Show the findings on the change that was last reviewed."""
    repository = current_repository()
    with open_ledger(repository) as ledger:
        given, outdated = store.team_findings(store.released_findings(ledger)), outdated_runs(ledger)
        runs = [each for each in given.runs if every or each.number not in outdated]
        last, warnings = ([], []) if every else last_run(ledger, runs)
    if given.findings:
        policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
        given = given._replace(findings=reassess_findings(given.findings, policy, date.today()))
    report = list_report(given, [each for each in runs if every or each.change_key == last[0].change_key])
    print_report(report._replace(warnings=[*report.warnings, *warnings]), form, full)


@findings.command()
@click.argument("identity", metavar="[ID]", required=False, callback=refuse_if_renumbered)
@_from_option
@_item_option
@_by_option
@click.option("--because", default="", metavar="TEXT", help="A remark, kept with the ruling.")
@format_option
def accept(
    identity: str | None, source: BinaryIO | None, item: int | None, by: str | None, because: str, form: str
) -> None:
    """A person agrees with a finding."""
    repository = current_repository()
    subject, person = _subject(repository, identity, source, item), require_person(repository, by)
    shown = _rule(repository, subject, RulingKind.ACCEPTED, person, because, None)
    print_report(ruling_report(RulingKind.ACCEPTED, shown, subject.finding, person, None), form)


@findings.command()
@click.argument("identity", metavar="[ID]", required=False, callback=refuse_if_renumbered)
@_from_option
@_item_option
@why_options
@_by_option
@click.option("--no-lesson", is_flag=True, help="The finding is just wrong. Record that, and make no lesson.")
@click.option("--title", help="In place of the drafted one.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Default: decision, or exception.")
@click.option("--scope", metavar="GLOB", multiple=True, help="Default: the finding's file.")
@click.option("--evidence", metavar="PATH:A-B", multiple=True, help="Default: the finding's lines.")
@click.option("--expires", metavar="DATE", help="The last day of an exception.")
@click.option("--replaces", metavar="ID", help="Retire this lesson in its favour.")
@click.option("--anyway", is_flag=True, help="Write it, though it may repeat or contradict another.")
@click.option("--commit", "on_a_branch", is_flag=True, help="Commit it on a new branch, and leave the checkout alone.")
@click.option("--dry-run", is_flag=True, help="Only show the draft.")
@policy_option
@format_option
def override(
    identity: str | None,
    source: BinaryIO | None,
    item: int | None,
    why: str | None,
    why_file: BinaryIO | None,
    by: str | None,
    no_lesson: bool,
    title: str | None,
    kind: str | None,
    scope: tuple[str, ...],
    evidence: tuple[str, ...],
    expires: str | None,
    replaces: str | None,
    anyway: bool,
    on_a_branch: bool,
    dry_run: bool,
    policy_ref: str | None,
    form: str,
) -> None:
    """A person rejects a finding. With their why, it becomes a lesson.

    Exits 1, and records nothing, if that lesson may repeat or contradict another.
    """
    repository, today, is_asking = current_repository(), date.today(), sys.stdin.isatty()
    subject, person = _subject(repository, identity, source, item), require_person(repository, by)
    finding, why = subject.finding, read_why(why, why_file)
    if why is None and is_asking and not no_lesson:
        print_note(f"{finding.where}: {finding.title}")
        why = (
            click.prompt("Why is it on purpose? (Nothing, if it is just wrong)", "", show_default=False, err=True)
            or None
        )
    if why is None or no_lesson:
        shown = None if dry_run else _rule(repository, subject, RulingKind.OVERRIDDEN, person, why or "", None)
        print_report(ruling_report("" if dry_run else RulingKind.OVERRIDDEN, shown, finding, person, None), form)
        return
    chosen = Kind(kind) if kind else default_kind(why, expires)
    if chosen is Kind.EXCEPTION and not expires and is_asking:
        expires = prompt_until_valid(
            "It loosens a check. Until when (YYYY-MM-DD)", lambda typed: read_expiry(typed, today)
        )
    asked = OverrideRequest(
        why, person, chosen, title, scope, evidence, expires, replaces, anyway, on_a_branch, dry_run
    )
    with open_ledger(repository, write=not dry_run):  # A ledger that cannot be used must stop it before the lesson.
        pass
    taught = lesson_from_override(
        repository, policy_ref, today, finding._replace(quote=subject.code), subject.commit, asked
    )
    shown = identity and f"F-{subject.number}"
    if taught.is_written:
        shown = _rule(repository, subject, RulingKind.OVERRIDDEN, person, why, taught.lesson.lesson.id)
    report = ruling_report(RulingKind.OVERRIDDEN if taught.is_written else "", shown, finding, person, taught)
    print_report(report._replace(about=own_words_note(repository, why)), form)
    sys.exit(bool(taught.clashes) and not taught.is_written)


class _Subject(NamedTuple):
    finding: Finding
    code: str
    commit: str | None
    number: int | None  # None for one from another machine.


def _subject(repository: Repository, identity: str | None, source: BinaryIO | None, item: int | None) -> _Subject:
    if source and not identity:
        tree, name = WorkTree(repository, Refs(repository).head), getattr(source, "name", "stdin")
        finding, commit = read_pasted(source.read(MAX_FINDINGS_BYTES + 1), name, item, tree)
        remember_secrets_in(
            "\n".join(file_lines(tree, finding.path) or ()), finding.path
        )  # Its quote may be part of a secret.
        return _Subject(finding, finding.quote, commit, None)
    if source or not identity:
        raise Failure("say which finding, in one way.", "give an id from `review-loop findings list`, or --from FILE")
    with open_ledger(repository) as ledger:
        found = store.find_released(ledger, identity)
    return _Subject(found.finding, found.code, found.run.head, found.number)


def _rule(
    repository: Repository, subject: _Subject, call: RulingKind, person: str, why: str, lesson: str | None
) -> str | None:
    """Gives the finding's id, unless that would tell an apprentice how many there are."""
    with open_ledger(repository, write=True) as ledger:
        number = subject.number or store.record_pasted(
            ledger, AssessedFinding(subject.finding, subject.code), subject.commit
        )
        store.record_ruling_once(ledger, number, call, person, why, lesson)
        return next((each.id for each in store.released_findings(ledger).findings if each.number == number), None)
