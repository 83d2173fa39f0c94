"""`review-loop lessons`. The commands `search`, `suggest`, `import` and `export` are in their own files."""

import sys
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

import click

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.lessons.evidence.diff import evidence_diff
from review_loop.core.lessons.lesson import KIND_BY_NAME, Kind
from review_loop.core.options import F, LazyGroup, base_option, format_option, full_option, policy_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.lessons.check import check_all, check_changed
from review_loop.lessons.drafts import triage
from review_loop.lessons.drafts.report import dismissal_report, drafts_report
from review_loop.lessons.drafts.store import find_draft
from review_loop.lessons.editing.add import NewLesson, add_lesson, pins_and_scope, read_expiry, try_new_triggers
from review_loop.lessons.editing.examples import example_paths
from review_loop.lessons.editing.repair import repair_lessons
from review_loop.lessons.editing.repin import WiderPin
from review_loop.lessons.editing.trial import trial_report
from review_loop.lessons.editing.update import (
    Confirmation,
    confirm_lesson,
    reassign_lessons,
    retire_lesson,
    write_check_results,
)
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace, repository_path
from review_loop.lessons.options import KIND_CHOICE, folder_option, read_trigger_options, trigger_options
from review_loop.lessons.own_words import own_words_note, prompt_until_valid, read_why, why_options
from review_loop.lessons.report import check_report, edit_report, for_report, list_report, show_report
from review_loop.lessons.view import LessonView

_ref_option = click.option("--ref", metavar="REF", help=f"Read this ref, or {WORKTREE}. Default: the protected branch.")
_evidence_option = click.option(
    "--evidence", metavar="PATH:A-B", multiple=True, help="The lines it is about. Repeatable."
)
_expires_option = click.option("--expires", metavar="DATE", help="Its last day. An exception must have one.")
_by_option = click.option("--by", metavar="WHO", help="The person who says so.")
_SUBCOMMANDS = {
    "search": "lessons.search:search",
    "suggest": "lessons.suggestions.command:suggest",
    "import": "lessons.importing.command:import_lessons",
    "export": "lessons.exporting.command:export_lessons",
}


def _shared_options(command: F) -> F:
    return policy_option(format_option(command))


def _view(ref: str | None, policy_ref: str | None) -> LessonView:
    return LessonView(Repository(Path.cwd()), ref, policy_ref, date.today())


@click.group(cls=LazyGroup, lazy_commands=_SUBCOMMANDS)
def lessons() -> None:
    """Read, check and edit REVIEW-LESSONS.md."""


@lessons.command("list")
@_ref_option
@_shared_options
@full_option
def list_all(ref: str | None, policy_ref: str | None, form: str, full: bool) -> None:
    """List the lessons and their states."""
    view = _view(ref, policy_ref)
    print_report(list_report(view, view.check(view.lessons_file.lessons)), form, full)


@lessons.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@_ref_option
@_shared_options
@full_option
def show(ids: tuple[str, ...], ref: str | None, policy_ref: str | None, form: str, full: bool) -> None:
    """Show lessons with their lines."""
    view = _view(ref, policy_ref)
    found = dict.fromkeys(view.lessons_file.find(typed, f"on {view.name}") for typed in ids)
    print_report(show_report(view, view.check(found, to_show=True)), form, full)


@lessons.command("for")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@_ref_option
@_shared_options
@full_option
def for_paths(paths: tuple[str, ...], ref: str | None, policy_ref: str | None, form: str, full: bool) -> None:
    """Show the lessons that cover these files or folders. A question is answered as by `search`."""
    from review_loop.lessons.search import is_question, search_report  # No other command here needs the ranking.

    view = _view(ref, policy_ref)
    root, known = view.refs.repository.root, view.snapshot.entries
    if is_question(paths, known):
        report = search_report(view, " ".join(paths), full)
    else:
        report = for_report(view, [repository_path(path, root, Path.cwd(), known) for path in paths])
    print_report(report, form, full)


@lessons.command()
@_ref_option
@click.option("--changed", is_flag=True, help="Fail only on what this change brings. For pre-commit and CI.")
@click.option("--write", is_flag=True, help="Mark stale lessons and re-pin moved ones, in the file on disk.")
@base_option
@_shared_options
@full_option
def check(
    ref: str | None, changed: bool, write: bool, base: str | None, policy_ref: str | None, form: str, full: bool
) -> None:
    """Find lessons that are stale, expired or malformed. Exits 1 if there are any."""
    if write and ref not in (None, WORKTREE):
        raise Failure("--write edits the file on disk, so it cannot read another ref.", "leave out --ref")
    if base and not changed:
        raise Failure("--base says what the change is, so it needs --changed.", "add --changed, or use --ref")
    written = write_check_results(LessonWorkspace.here(policy_ref)) if write else EditResult("")
    view = _view(ref or (WORKTREE if changed or write else None), policy_ref)
    result = check_changed(view, base) if changed else check_all(view)
    print_report(check_report(view, result, written, changed), form, full)
    sys.exit(0 if result.passed else 1)


@lessons.command()
@click.option("--draft", "draft_id", metavar="ID", help="Confirm this draft. Any other option overrides it.")
@click.option("--title", help="What holds, in a few words.")
@click.option("--kind", type=KIND_CHOICE, help="An incident or owner lesson makes each change that it applies to high.")
@click.option(
    "--scope",
    metavar="GLOB",
    multiple=True,
    help="The paths it covers. Default: its evidence's file, or with --when, every file in that language.",
)
@_evidence_option
@trigger_options
@why_options
@click.option("--accept-why", is_flag=True, help="Keep the why and teacher of an imported lesson. Only a person may.")
@click.option("--taught-by", metavar="WHO", help="A handle or a name; then, after a comma, where they said it.")
@click.option("--owner", metavar="WHO", help="Who is responsible for it. Default: the teacher.")
@_expires_option
@folder_option
@click.option("--dry-run", is_flag=True, help="Try --when on the example and on past commits, and write nothing.")
@_shared_options
def add(
    draft_id: str | None,
    title: str | None,
    kind: str | None,
    scope: tuple[str, ...],
    evidence: tuple[str, ...],
    when: tuple[str, ...],
    examples: tuple[str, ...],
    why: str | None,
    why_file: BinaryIO | None,
    accept_why: bool,
    taught_by: str | None,
    owner: str | None,
    expires: str | None,
    folder: str | None,
    dry_run: bool,
    policy_ref: str | None,
    form: str,
) -> None:
    """Record a lesson, pinned to its lines. At a terminal, it asks for what is missing."""
    why, workspace = read_why(why, why_file), LessonWorkspace.here(policy_ref)
    triggers = read_trigger_options(when, examples)
    draft = triage.draft_to_confirm(workspace, draft_id) if draft_id is not None else None
    if draft:
        # The draft's scope may not cover other evidence, and is too narrow for a new trigger.
        gives_way = (evidence and draft.evidence) or (when and not draft.triggers and (evidence or draft.evidence))
        scope = scope or (() if gives_way else draft.scope)
        title, kind, expires = title or draft.title, kind or draft.kind, expires or draft.expires
        evidence = evidence or tuple(triage.evidence_arguments(workspace, draft))
        triggers = triggers or draft.triggers
    if dry_run:
        if not triggers:
            raise Failure("--dry-run tries a trigger, so it needs --when.", "add --when PATTERN")
        meant = KIND_BY_NAME[kind] if kind else Kind.CONVENTION
        if examples and not (scope or evidence or example_paths(workspace, examples)):
            scope = ("**",)  # A piece of code does not say which language it is in.
        pins, patterns = pins_and_scope(workspace, meant, evidence, scope, triggers, examples)
        trial = try_new_triggers(workspace, triggers, patterns, pins if when else (), examples)
        print_report(trial_report(trial), form)
        return
    accepted = draft if triage.is_why_accepted(draft, accept_why, why, taught_by) else None
    if accepted:
        why, taught_by, owner = accepted.why, accepted.taught_by or taught_by, owner or accepted.owner
    place = evidence or scope or examples
    given = {"--title": title, "--kind": kind, "--evidence or --scope": place, "--why": why, "--taught-by": taught_by}
    if (missing := [name for name, value in given.items() if not value]) and not sys.stdin.isatty():
        fix = "ask the person for the why, in their own words" if missing == ["--why"] else "see `lessons add --help`"
        if draft and draft.why and not why:
            fix = "show the person its why. If they accept it as it is, add --accept-why; if not, ask for theirs"
        raise Failure(f"the lesson was not added: it lacks {', '.join(missing)}.", fix)
    title = title or prompt_until_valid("Title")
    chosen_kind = KIND_BY_NAME[kind or click.prompt("Kind", type=KIND_CHOICE, err=True)]
    if not place:
        evidence = (prompt_until_valid("Evidence (PATH:A-B)", workspace.pin_argument),)
    why = why or prompt_until_valid("Why, in your own words")
    taught_by = taught_by or prompt_until_valid("Taught by (@handle)")
    if chosen_kind is Kind.EXCEPTION and not expires and sys.stdin.isatty():
        expires = prompt_until_valid("Expires (YYYY-MM-DD)", lambda typed: read_expiry(typed, workspace.today))
    new = NewLesson(
        title=title,
        kind=chosen_kind,
        why=why,
        taught_by=taught_by,
        scope=scope,
        evidence=evidence,
        owner=owner,
        expires=expires,
        source=triage.source_field(draft, workspace.repository if accepted else None) if draft else "",
        triggers=triggers,
        examples=examples if when else None,  # A draft's own triggers were written for other code.
        folder=folder,
    )
    report = edit_report(add_lesson(workspace, new))
    note = own_words_note(workspace.repository, why, accepted.id if accepted else "")
    print_report(report._replace(about=note), form)


@lessons.command()
@click.argument("typed_id", metavar="ID")
@_evidence_option
@_by_option
@_expires_option
@click.option("--scope", metavar="GLOB", multiple=True, help="The paths it covers from now on. Repeatable.")
@trigger_options
@_shared_options
def confirm(typed_id: str, when: tuple[str, ...], policy_ref: str | None, form: str, **said: Any) -> None:
    """Say that a lesson still holds, and pin it to its lines as they are on disk.

    If the pin would take in more code, it asks which lines are meant: at a terminal, or else as --evidence.
    """
    workspace = LessonWorkspace.here(policy_ref)
    confirmation = Confirmation(triggers=read_trigger_options(when, said["examples"]), **said)
    try:
        result = confirm_lesson(workspace, typed_id, confirmation)
    except WiderPin as wider:
        if not sys.stdin.isatty():
            raise
        result = confirm_lesson(workspace, typed_id, confirmation._replace(evidence=[_ask_for_lines(workspace, wider)]))
    print_report(edit_report(result), form)


def _ask_for_lines(workspace: LessonWorkspace, wider: WiderPin) -> str:
    for evidence in workspace.check(wider.lesson).evidence:
        if not evidence.state.is_fresh:
            for line in evidence_diff(evidence) or evidence.now:
                print_note(line)
    print_note(f"{wider.lesson.id}: {wider.doubt}.")
    return prompt_until_valid("Which lines is it about?", workspace.pin_argument, wider.likeliest)


@lessons.command()
@click.argument("typed_id", metavar="ID")
@click.option("--because", metavar="TEXT", help="Why it no longer holds.")
@_by_option
@_shared_options
def retire(typed_id: str, because: str | None, by: str | None, policy_ref: str | None, form: str) -> None:
    """Say that a lesson no longer holds."""
    print_report(edit_report(retire_lesson(LessonWorkspace.here(policy_ref), typed_id, because, by)), form)


@lessons.command()
@click.argument("old")
@click.argument("new")
@_shared_options
def reassign(old: str, new: str, policy_ref: str | None, form: str) -> None:
    """Hand one person's lessons to another. Who taught them stays as it is."""
    print_report(edit_report(reassign_lessons(LessonWorkspace.here(policy_ref), old, new)), form)


@lessons.command()
@_shared_options
def repair(policy_ref: str | None, form: str) -> None:
    """After a merge conflict or a shared id, keep both lessons and renumber the newer."""
    print_report(edit_report(repair_lessons(LessonWorkspace.here(policy_ref))), form)


@lessons.command()
@_shared_options
@full_option
def drafts(policy_ref: str | None, form: str, full: bool) -> None:
    """List the suggested and imported drafts that wait for a person."""
    print_report(drafts_report(triage.pending_drafts(LessonWorkspace.here(policy_ref))), form, full)


@lessons.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--because", metavar="TEXT", help="Why no lesson is needed.")
@click.option("--by", metavar="WHO", help="The person who says so. Default: your git identity.")
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
@_shared_options
def dismiss(
    ids: tuple[str, ...], because: str | None, by: str | None, undo: bool, policy_ref: str | None, form: str
) -> None:
    """Turn drafts down, so that they are not offered again."""
    workspace = LessonWorkspace.here(policy_ref)
    chosen = list(dict.fromkeys(find_draft(workspace.repository, typed) for typed in ids))
    if undo:
        triage.undo_dismissals(workspace, [each for draft in chosen for each in draft.ids])
    else:
        triage.dismiss_drafts(workspace, chosen, because, by)
    print_report(dismissal_report(chosen, undo), form)
