"""`review-loop findings`."""

import sys
from datetime import date
from typing import BinaryIO, NamedTuple

import click

from review_loop.apprentice.steps import seated
from review_loop.change.frozen import key_of
from review_loop.cli.common import change_options, emit, format_option, full_option, here, policy_option, tell
from review_loop.cli.numbers import last_run, unless_renumbered
from review_loop.cli.typed import ask, given_why, typed_note, why_options
from review_loop.errors import Failure
from review_loop.findings import store
from review_loop.findings.answers import as_of_today
from review_loop.findings.intake import LARGEST_FINDINGS, take_in, without_findings_files
from review_loop.findings.model import Call, Finding, Source, Weighed
from review_loop.findings.pasted import read_pasted
from review_loop.findings.quotes import lines_of
from review_loop.findings.store import Origin
from review_loop.git.refs import Refs
from review_loop.git.repository import Repository
from review_loop.git.snapshot import WorkTree
from review_loop.ledger.database import open_ledger
from review_loop.lessons.model import KINDS, Kind
from review_loop.masking import learn
from review_loop.panel.store import outdated_runs
from review_loop.policy.branch import find_protected
from review_loop.policy.load import load_policy
from review_loop.render.findings import list_report, ruling_report, submitted_report, withheld_report
from review_loop.routing.subject import Selection, load_subject
from review_loop.teaching.add import read_expiry
from review_loop.teaching.override import Override, drafted_kind, teach
from review_loop.teaching.person import person_here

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
    repository, today = here(), date.today()
    if apprentice and any(selected.values()):
        raise Failure("--apprentice already says what the change is.", "leave out the other options that name one")
    if apprentice:
        with seated(repository, today) as seat:
            change, policy, session = seat.change, seat.policy, seat.session
        origin = Origin.of(change, session.change_key, policy.ref.commit)._replace(head=session.head)
    else:
        change, policy = load_subject(repository, Selection(**selected))
        change = without_findings_files(change)
        origin = Origin.of(change, key_of(change), policy.ref.commit)
    policy.require_whole()
    weighed, warnings = take_in(file.read(LARGEST_FINDINGS + 1), getattr(file, "name", "stdin"), change, policy, today)
    warnings += policy.warnings
    with open_ledger(repository, write=not dry_run) as ledger:
        run = None if dry_run else store.record_run(ledger, Source.AGENT, reviewer, origin, weighed)
        given = store.released(ledger)
    if given.is_withheld and not any(each.number == run for each in given.runs):
        emit(withheld_report("They hold up, and are not shown" if dry_run else "Recorded, and not shown"), form)
    else:
        shown = weighed if dry_run else [each for each in given.findings if each.run.number == run]
        emit(submitted_report(run, shown, warnings), form, full)


@findings.command("list")
@click.option("--all", "every", is_flag=True, help="Those of every change, and not only the last one reviewed.")
@policy_option
@format_option
@full_option
def list_findings(every: bool, policy_ref: str | None, form: str, full: bool) -> None:
    """Show the findings on the change that was last reviewed."""
    repository = here()
    with open_ledger(repository) as ledger:
        given, outdated = store.shared(store.released(ledger)), outdated_runs(ledger)
        runs = [each for each in given.runs if every or each.number not in outdated]
        last, warnings = ([], []) if every else last_run(ledger, runs)
    if given.findings:
        policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
        given = given._replace(findings=as_of_today(given.findings, policy, date.today()))
    report = list_report(given, [each for each in runs if every or each.change_key == last[0].change_key])
    emit(report._replace(warnings=[*report.warnings, *warnings]), form, full)


@findings.command()
@click.argument("identity", metavar="[ID]", required=False, callback=unless_renumbered)
@_from_option
@_item_option
@_by_option
@click.option("--because", default="", metavar="TEXT", help="A remark, kept with the ruling.")
@format_option
def accept(
    identity: str | None, source: BinaryIO | None, item: int | None, by: str | None, because: str, form: str
) -> None:
    """A person agrees with a finding."""
    repository = here()
    subject, person = _subject(repository, identity, source, item), person_here(repository, by)
    shown = _rule(repository, subject, Call.ACCEPTED, person, because, None)
    emit(ruling_report(Call.ACCEPTED, shown, subject.finding, person, None), form)


@findings.command()
@click.argument("identity", metavar="[ID]", required=False, callback=unless_renumbered)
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
    repository, today, is_asking = here(), date.today(), sys.stdin.isatty()
    subject, person = _subject(repository, identity, source, item), person_here(repository, by)
    finding, why = subject.finding, given_why(why, why_file)
    if why is None and is_asking and not no_lesson:
        tell(f"{finding.where}: {finding.title}")
        why = (
            click.prompt("Why is it on purpose? (Nothing, if it is just wrong)", "", show_default=False, err=True)
            or None
        )
    if why is None or no_lesson:
        shown = None if dry_run else _rule(repository, subject, Call.OVERRIDDEN, person, why or "", None)
        emit(ruling_report("" if dry_run else Call.OVERRIDDEN, shown, finding, person, None), form)
        return
    chosen = Kind(kind) if kind else drafted_kind(why, expires)
    if chosen is Kind.EXCEPTION and not expires and is_asking:
        expires = ask("It loosens a check. Until when (YYYY-MM-DD)", lambda typed: read_expiry(typed, today))
    asked = Override(why, person, chosen, title, scope, evidence, expires, replaces, anyway, on_a_branch, dry_run)
    with open_ledger(repository, write=not dry_run):  # A ledger that cannot be used must stop it before the lesson.
        pass
    taught = teach(repository, policy_ref, today, finding._replace(quote=subject.code), subject.commit, asked)
    shown = identity and f"F-{subject.number}"
    if taught.is_written:
        shown = _rule(repository, subject, Call.OVERRIDDEN, person, why, taught.lesson.lesson.id)
    report = ruling_report(Call.OVERRIDDEN if taught.is_written else "", shown, finding, person, taught)
    emit(report._replace(about=typed_note(repository, why)), form)
    sys.exit(bool(taught.clashes) and not taught.is_written)


class _Subject(NamedTuple):
    finding: Finding
    code: str
    commit: str | None
    number: int | None  # None for one from another machine.


def _subject(repository: Repository, identity: str | None, source: BinaryIO | None, item: int | None) -> _Subject:
    if source and not identity:
        tree, name = WorkTree(repository, Refs(repository).head), getattr(source, "name", "stdin")
        finding, commit = read_pasted(source.read(LARGEST_FINDINGS + 1), name, item, tree)
        learn("\n".join(lines_of(tree, finding.path) or ()), finding.path)  # Its quote may be part of a secret.
        return _Subject(finding, finding.quote, commit, None)
    if source or not identity:
        raise Failure("say which finding, in one way.", "give an id from `review-loop findings list`, or --from FILE")
    with open_ledger(repository) as ledger:
        found = store.find_released(ledger, identity)
    return _Subject(found.finding, found.code, found.run.head, found.number)


def _rule(
    repository: Repository, subject: _Subject, call: Call, person: str, why: str, lesson: str | None
) -> str | None:
    """Gives the finding's id, unless that would tell an apprentice how many there are."""
    with open_ledger(repository, write=True) as ledger:
        number = subject.number or store.record_pasted(ledger, Weighed(subject.finding, subject.code), subject.commit)
        store.record_ruling_once(ledger, number, call, person, why, lesson)
        return next((each.id for each in store.released(ledger).findings if each.number == number), None)
