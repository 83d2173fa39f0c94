"""`review-loop findings`."""

import sys
from datetime import date
from typing import Any, BinaryIO

import click
from msgspec.structs import replace

from review_loop.core.change.frozen import change_key
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RulingKind, RunSource
from review_loop.core.findings.intake import MAX_SARIF_BYTES, read_submitted_findings, without_findings_files
from review_loop.core.findings.lesson_answers import reassess_findings
from review_loop.core.findings.open_session import open_session_change
from review_loop.core.findings.store import RunOrigin, record_run, released_findings, team_findings
from review_loop.core.git.refs import Refs
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.lesson import KIND_BY_NAME, Kind
from review_loop.core.options import change_options, current_repository, format_option, full_option, policy_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.lessons.editing.add import read_expiry
from review_loop.lessons.options import KIND_CHOICE, folder_option, read_trigger_options, trigger_options
from review_loop.lessons.override import OverrideRequest, default_kind, lesson_from_override
from review_loop.lessons.own_words import own_words_note, prompt_until_valid, read_why, require_person, why_options
from review_loop.panel.findings.report import list_report, submitted_report, withheld_report
from review_loop.panel.findings.rulings import find_target, override_report, rule_on, ruling_report
from review_loop.panel.ledger.numbers import last_run, refuse_if_renumbered
from review_loop.panel.store import outdated_runs
from review_loop.router.load import ChangeSelection, load_change_and_policy

_id_argument = click.argument("finding_id", metavar="[ID]", required=False, callback=refuse_if_renumbered)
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
@click.option("--apprentice", is_flag=True, help="They are for the open apprentice session's change, as it was stored.")
@click.option("--reviewer", default="agent", metavar="NAME", help="What made them.")
@click.option("--dry-run", is_flag=True, help="Only check them.")
@format_option
@full_option
def submit(
    file: BinaryIO, apprentice: bool, reviewer: str, dry_run: bool, form: str, full: bool, **selected: str | None
) -> None:
    """Check the findings in FILE, our JSON or SARIF, or - for stdin, and record them. Says what to fix."""
    repository = current_repository()
    if apprentice and any(selected.values()):
        raise Failure("--apprentice already says what the change is.", "leave out the other options that name one")
    if apprentice:
        change, policy, origin = open_session_change(repository)
    else:
        change, policy = load_change_and_policy(repository, ChangeSelection(**selected))
        change = without_findings_files(change)
        origin = RunOrigin.of(change, change_key(change), policy.ref.commit)
    policy.require_whole(change.all_names)
    data, name = file.read(MAX_SARIF_BYTES + 1), getattr(file, "name", "stdin")
    submitted = read_submitted_findings(data, name, change, policy, date.today())
    with open_ledger(repository, write=not dry_run) as ledger:
        run = None if dry_run else record_run(ledger, RunSource.AGENT, reviewer, origin, submitted.findings)
        released = released_findings(ledger)
    if released.is_withheld and not any(free.number == run for free in released.runs):
        print_report(withheld_report("They are valid, and not shown" if dry_run else "Recorded, and not shown"), form)
    else:
        shown = submitted.findings if dry_run else [found for found in released.findings if found.run.number == run]
        print_report(submitted_report(run, shown, [*submitted.warnings, *policy.warnings]), form, full)


@findings.command("list")
@click.option("--all", "every", is_flag=True, help="Those of every change, and not only the last one reviewed.")
@policy_option
@format_option
@full_option
def list_findings(every: bool, policy_ref: str | None, form: str, full: bool) -> None:
    """Show the findings on the change that was last reviewed."""
    repository = current_repository()
    with open_ledger(repository) as ledger:
        released, outdated = team_findings(released_findings(ledger)), outdated_runs(ledger)
        runs = [run for run in released.runs if every or run.number not in outdated]
        last, warnings = ([], []) if every else last_run(ledger, runs)
    if released.findings:
        policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
        released = released._replace(findings=reassess_findings(released.findings, policy, date.today()))
    report = list_report(released, [run for run in runs if every or run.change_key == last[0].change_key])
    print_report(report._replace(warnings=warnings), form, full)


@findings.command()
@_id_argument
@_from_option
@_item_option
@_by_option
@click.option("--because", default="", metavar="TEXT", help="A remark, kept with the ruling.")
@format_option
def accept(
    finding_id: str | None, source: BinaryIO | None, item: int | None, by: str | None, because: str, form: str
) -> None:
    """A person agrees with a finding."""
    repository = current_repository()
    target, person = find_target(repository, finding_id, source, item), require_person(repository, by)
    shown_id = rule_on(repository, target, RulingKind.ACCEPTED, person, because)
    print_report(ruling_report(RulingKind.ACCEPTED, shown_id, target.finding, person), form)


@findings.command()
@_id_argument
@_from_option
@_item_option
@why_options
@_by_option
@click.option("--no-lesson", is_flag=True, help="The finding is just wrong. Record that, and make no lesson.")
@click.option("--title", help="In place of the drafted one.")
@click.option("--kind", type=KIND_CHOICE, help="Default: decision, or exception.")
@click.option(
    "--scope", metavar="GLOB", multiple=True, help="Default: the finding's file, or with --when, its language."
)
@click.option("--evidence", metavar="PATH:A-B", multiple=True, help="Default: the finding's lines.")
@trigger_options
@click.option("--expires", metavar="DATE", help="The last day of an exception.")
@folder_option
@click.option("--replaces", metavar="ID", help="Retire this lesson in its favour.")
@click.option("--anyway", is_flag=True, help="Write it, though it may repeat or contradict another.")
@click.option("--commit", "on_a_branch", is_flag=True, help="Commit it on a new branch, and leave the checkout alone.")
@click.option("--dry-run", is_flag=True, help="Only show the draft.")
@policy_option
@format_option
def override(
    finding_id: str | None,
    source: BinaryIO | None,
    item: int | None,
    why: str | None,
    why_file: BinaryIO | None,
    by: str | None,
    no_lesson: bool,
    kind: str | None,
    when: tuple[str, ...],
    expires: str | None,
    dry_run: bool,
    policy_ref: str | None,
    form: str,
    **lesson_options: Any,
) -> None:
    """A person rejects a finding. With their why, it becomes a lesson.

    Exits 1, and records nothing, if that lesson may repeat or contradict another.
    """
    repository, today, can_ask = current_repository(), date.today(), sys.stdin.isatty()
    target, person = find_target(repository, finding_id, source, item), require_person(repository, by)
    finding, why = target.finding, read_why(why, why_file)
    if why is None and can_ask and not no_lesson:
        print_note(f"{finding.where}: {finding.title}")
        question = "Why is it on purpose? (Nothing, if it is just wrong)"
        why = click.prompt(question, "", show_default=False, err=True) or None
    triggers = read_trigger_options(when, lesson_options["examples"])
    if triggers and (why is None or no_lesson):
        raise Failure("--when is part of a lesson, and none would be made.", "give --why, and leave out --no-lesson")
    if why is None or no_lesson:
        shown_id = None if dry_run else rule_on(repository, target, RulingKind.OVERRIDDEN, person, why or "")
        print_report(ruling_report(None if dry_run else RulingKind.OVERRIDDEN, shown_id, finding, person), form)
        return
    lesson_kind = KIND_BY_NAME[kind] if kind else default_kind(why, expires)
    if lesson_kind is Kind.EXCEPTION and not expires and can_ask:
        expires = prompt_until_valid("It loosens a check. Until when (YYYY-MM-DD)", lambda day: read_expiry(day, today))
    request = OverrideRequest(
        why, person, lesson_kind, expires=expires, dry_run=dry_run, triggers=triggers, **lesson_options
    )
    with open_ledger(repository, write=not dry_run):  # Fail before the lesson is written if the ledger is unusable.
        pass
    with_code = replace(finding, quote=target.code)
    result = lesson_from_override(repository, policy_ref, today, with_code, target.commit, request)
    shown_id = finding_id and f"F-{target.number}"
    if result.is_written:
        shown_id = rule_on(repository, target, RulingKind.OVERRIDDEN, person, why, result.lesson.lesson.id)
    report = override_report(shown_id, finding, person, result)
    print_report(report._replace(about=own_words_note(repository, why)), form)
    sys.exit(1 if result.clashes and not result.is_written else 0)
