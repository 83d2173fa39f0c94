"""`review-loop doctor`: what is wrong with this machine, clone or policy, and how to fix it."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Literal

import click
from msgspec import Struct

from review_loop import __version__
from review_loop.core.errors import Failure
from review_loop.core.git.process import INSTALL_GIT, OLDEST_GIT, git_version
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.git.state import HOME_VARIABLE
from review_loop.core.git.worktrees import main_worktree
from review_loop.core.ledger.file import LEDGER_FILE, check_and_count_runs
from review_loop.core.lessons.files import lessons_files, read_files
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.options import format_option, policy_option
from review_loop.core.output.document import Document
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy, load_policy, rule_file_error
from review_loop.core.resources import pack_folder
from review_loop.core.text import count, list_first
from review_loop.lessons.check import check_all
from review_loop.lessons.view import LessonView
from review_loop.panel.transfer.joining import JOINED_NAMES, join_worktree_state
from review_loop.router.risk.lookup import look_up_risk
from review_loop.spec.review.session import orphans_note
from review_loop.spec.sandbox.backends import require_sandbox

_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_FIX_DISK = "check that the disk has room and that the folder is writable, and run `review-loop doctor` again"
_PROBE_BYTES = 200_000  # About the size of a new ledger.


class Diagnosis(Struct, frozen=True):
    name: str
    status: Literal["ok", "warning", "failed"]
    text: str
    fix: str = ""


class DoctorDocument(Document):
    """What `review-loop doctor` prints."""

    SCHEMA = "doctor"
    passed: bool
    checks: list[Diagnosis]


@click.command()
@policy_option
@format_option
def doctor(policy_ref: str | None, form: str) -> None:
    """Check the install, the clone and the policy. Exits 1 if something is broken."""
    checks = _run_checks(Path.cwd(), policy_ref)
    failed = sum(check.status == "failed" for check in checks)
    items = [ReportItem(f"{c.name}: {c.text}", f"{c.status:7}", [f"Fix: {c.fix}"] if c.fix else []) for c in checks]
    headline = f"FAILED: {count(failed, 'thing')} to fix." if failed else "OK: review-loop can work here."
    step = "apply the fixes, then run this again." if failed else "run `review-loop route` on a change."
    print_report(Report(headline, [], [ReportSection("", items)], step, DoctorDocument(not failed, checks)), form)
    sys.exit(1 if failed else 0)


def _run_checks(folder: Path, policy_ref: str | None) -> list[Diagnosis]:
    checks = list(_check_machine())
    step = "repository"
    try:
        repository = Repository(folder)
        checks += _check_clone(repository)
        checks += [*dict.fromkeys(_check_state(SharedState(repository))), _check_sandbox(repository)]
        step = "policy"
        refs = Refs(repository)
        policy = load_policy(repository, find_protected(refs, policy_ref))
        checks += [*_check_policy(policy), *_check_rule_files_on_disk(WorkTree(repository, refs.head), policy)]
        if not policy.broken_for(()):
            checks += _check_lessons(LessonView(repository, None, policy_ref, date.today()))
        index = look_up_risk(None, policy).coverage
        is_in_use = index.state != "absent" or bool(policy.config.risk)
        checks.append(Diagnosis("history", "warning" if is_in_use and not index.is_whole else "ok", index.text))
    except Failure as failure:
        checks.append(_failed(step, failure))
    return checks


def _failed(name: str, failure: Failure) -> Diagnosis:
    return Diagnosis(name, "failed", failure.fault, failure.fix)


def _check_machine() -> Iterator[Diagnosis]:
    yield Diagnosis("python", "ok", f"review-loop {__version__} on Python {platform.python_version()}")
    version = ".".join(map(str, git_version()))
    if git_version() >= OLDEST_GIT:
        yield Diagnosis("git", "ok", f"git {version}")
    else:
        yield Diagnosis("git", "failed", f"git {version} is too old.", INSTALL_GIT)
    if missing := [name for name in ("agents", "schemas", "skills", "test-repos") if not pack_folder(name).is_dir()]:
        yield Diagnosis("install", "failed", f"this install lacks {list_first(missing)}.", "install review-loop again")
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        text = "Codex's sandbox has no network and cannot write .git."
        yield Diagnosis("sandbox", "warning", text, "approve --pr and commits when asked")


def _check_clone(repository: Repository) -> Iterator[Diagnosis]:
    if repository.is_shallow:
        text = "the clone is shallow, so it may lack merge bases and the commits that evidence names."
        yield Diagnosis("repository", "warning", text, "git fetch --unshallow")
    else:
        yield Diagnosis("repository", "ok", str(repository.root))
    source = pack_folder("skills")
    for folder in _SKILL_FOLDERS:
        for skill in source.glob("*/SKILL.md"):
            copy = repository.root / folder / skill.relative_to(source)
            if copy.is_file() and copy.read_bytes().split() != skill.read_bytes().split():
                text = f"{folder}/{skill.parent.name} differs from this version's skill."
                yield Diagnosis("skills", "warning", text, f"review-loop init --skills {folder}")


def _check_sandbox(repository: Repository) -> Diagnosis:
    try:
        isolation = require_sandbox(repository).isolation
    except Failure as failure:  # A warning, since only `mutate` and `spec run` need a sandbox.
        return Diagnosis("fence", "warning", failure.fault, failure.fix)
    return Diagnosis("fence", "ok" if isolation.files_hidden else "warning", isolation.summary)


def _check_state(state: SharedState) -> Iterator[Diagnosis]:
    try:
        if state.is_writable and not state.is_moved and not main_worktree(state.folder.parent):
            state.folder_to_write()  # In the main working tree, this also records where that tree is.
        with state.lock() if state.folder.exists() else nullcontext():
            ledgers = [file for file in (state.folder / LEDGER_FILE, *state.waiting(LEDGER_FILE)) if file.exists()]
            yield from (_check_ledger(file, state) for file in ledgers)
        if not ledgers:
            yield Diagnosis("ledger", "ok", f"none yet; it will be {state.folder / LEDGER_FILE}")
        if waiting := [str(file) for name in JOINED_NAMES if name != LEDGER_FILE for file in state.waiting(name)]:
            yield _diagnose_state_in_worktree("state", list_first(waiting), state)
        if state.is_writable and (error := _write_error(state.folder)):
            yield Diagnosis("state", "failed", f"nothing can be written in {state.folder}: {error}.", _FIX_DISK)
        if note := orphans_note(state):
            yield Diagnosis("spec", "ok", note)
        if _is_main_worktree_unknown(state):
            text = "git has no record of the main worktree, so any state that waits there cannot be seen from here."
            yield Diagnosis("state", "warning", text, "run `review-loop doctor` once in the main worktree")
    except Failure as failure:
        yield _failed("ledger", failure)
    except OSError as error:
        fix = f"make it readable, or set {HOME_VARIABLE} to a folder of your own"
        yield Diagnosis("ledger", "failed", f"{error.filename or state.folder} cannot be read: {error.strerror}.", fix)


def _check_ledger(file: Path, state: SharedState) -> Diagnosis:
    try:
        runs = check_and_count_runs(file)
    except Failure as failure:
        return _failed("ledger", failure)
    if file.parent == state.folder:
        return Diagnosis("ledger", "ok", f"{file} is sound, with {count(runs, 'run')}")
    return _diagnose_state_in_worktree("ledger", str(file), state)


def _diagnose_state_in_worktree(name: str, files: str, state: SharedState) -> Diagnosis:
    """Report state that has not moved from a working tree into .git. Retry the move to learn why it fails."""
    if state.is_writable and (errors := join_worktree_state(state.repository.root)):
        return Diagnosis(name, "failed", " ".join(errors), _FIX_DISK)
    text = f"{files} is waiting to join the clone's shared state, and until then `git clean` would delete it."
    return Diagnosis(name, "warning", text, "run `review-loop doctor` outside the sandbox, where .git is writable")


def _write_error(folder: Path) -> str:
    """Return why `folder` is unwritable, or "". Only a real write reveals a full disk or quota."""
    try:
        with tempfile.TemporaryFile(dir=next(filter(Path.is_dir, (folder, *folder.parents)))) as probe:
            probe.write(bytes(_PROBE_BYTES))  # Closing the file flushes it.
    except OSError as error:
        return error.strerror or str(error)
    return ""


def _is_main_worktree_unknown(state: SharedState) -> bool:
    repository, common_dir = state.repository, state.folder.parent
    is_linked = not state.is_moved and repository.git_dir.resolve() != common_dir
    return is_linked and repository.config.get("core.bare") == "false" and not main_worktree(common_dir)


def _check_policy(policy: Policy) -> Iterator[Diagnosis]:
    yield Diagnosis("policy", "ok", f"rules come from {policy.ref.name} at {policy.ref.commit[:7]}")
    yield from (Diagnosis("policy", "warning", warning) for warning in policy.warnings)
    for path, failure in policy.broken_for(()).items():  # A folder's file is among the lessons' problems.
        yield _failed("config" if path == CONFIG_FILE else "lessons", policy.blame(failure))
    if CONFIG_FILE not in policy.tree.entries:
        yield Diagnosis("config", "ok", "none, so the built-in floor applies")
    elif CONFIG_FILE not in policy.broken:
        rules, paths = policy.config.floor.rules, policy.tree.entries
        yield Diagnosis("config", "ok", f"{CONFIG_FILE} has {count(len(rules), 'floor entry', 'floor entries')}")
        unused = (pattern for rule in rules if not rule.ignores_case for pattern in rule.paths.unused(paths))
        # A bare name such as `*.pem` may be meant for future files, so warn only of patterns with a folder.
        if gone := [pattern for pattern in unused if "/" in pattern.rstrip("/")]:
            text = f"the floor has paths that match no file: {list_first(gone)}"
            yield Diagnosis("config", "warning", text, "correct or remove them")
    owner_rules = sum(len(section.rules) for section in policy.owners.sections)
    text = f"CODEOWNERS has {count(owner_rules, 'rule')}" if owner_rules else "no CODEOWNERS, so anyone may approve"
    yield Diagnosis("owners", "ok", text)


def _check_rule_files_on_disk(tree: WorkTree, policy: Policy) -> Iterator[Diagnosis]:
    on_disk = lessons_files(tree)
    errors = {CONFIG_FILE: rule_file_error(tree, CONFIG_FILE), **read_files(tree).unreadable}
    for path in (CONFIG_FILE, *on_disk):
        name = "config" if path == CONFIG_FILE else "lessons"
        if path not in policy.broken and (error := errors.get(path)):
            yield Diagnosis(name, "failed", f"on disk, {error.fault}", error.fix)
        elif path in tree.entries and path not in policy.tree.entries:
            text = f"{path} does not apply yet: it is not on {policy.ref.name}."
            yield Diagnosis(name, "warning", text, "commit it, merge it and fetch")
    if not on_disk and not lessons_files(policy.tree):
        yield Diagnosis("lessons", "warning", f"there is no {LESSONS_FILE}.", "review-loop init")


def _check_lessons(view: LessonView) -> Iterator[Diagnosis]:
    result = check_all(view)
    if problems := result.problems:
        text = f"{count(len(problems), 'problem')}; {problems[0].fault}"
        yield Diagnosis("lessons", "failed", text, problems[0].fix)
    if stale := [checked.lesson.id for checked in result.needing_a_person]:
        yield Diagnosis("lessons", "warning", f"stale or expired: {list_first(stale)}", "review-loop lessons check")
    yield from (Diagnosis("lessons", "warning", warning.fault, warning.fix) for warning in result.warnings[:5])
    if result.lessons and result.passed:
        files = {checked.lesson.file for checked in result.lessons}
        where = f" in {len(files):,} files" if len(files) > 1 else ""
        yield Diagnosis("lessons", "ok", f"{count(len(result.lessons), 'lesson')}{where}, none stale")
