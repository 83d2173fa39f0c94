"""`review-loop init`: writes the lessons file, config, workflows and skills. Rerunning finishes a stopped run."""

import json
import os
import re
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import Any, Literal

import click
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, WorkTree
from review_loop.core.git.user_files import write_user_file
from review_loop.core.globs import anchored_pattern
from review_loop.core.lessons.lesson import INTRODUCTION, LESSONS_FILE
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.document import Document, WarningText
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import POLICY_REF_SETTING, protected_if_any
from review_loop.core.policy.config import Config
from review_loop.core.policy.floor import BUILT_IN_FLOOR, CONFIG_FILE, FloorRule
from review_loop.core.policy.policy import read_config
from review_loop.core.resources import pack_folder
from review_loop.install import workflows
from review_loop.install.workflows import ACTION_PLACEHOLDER, GOLDEN_FILE, SCORE_WORKFLOW, WorkflowOptions

_DISK_BLOCK_BYTES = 512  # A full disk truncates a file at a multiple of this.
_SOLO_APPROVALS = "approvals: {low: 0, medium: 0, high: 0}"
_CONFIG = """\
# review-loop reads this file from the protected branch.

# The least review that a path gets. Patterns are as in .gitignore.
# The lessons, this file, CODEOWNERS, agent instructions and CI workflows are covered whatever it says.
floor:{floor}

# Also cover whatever arrives later under a name that suggests authentication, payments, migrations, secrets or
# deployment. Set it to false to use the list above alone.
built_in_floor: true

# {about_approvals}
{approvals}

# Names that lessons use, and their accounts:
# people: {{finance lead: "@dana"}}

# People who have left. The code's owners stand in for them:
# left: ["@sam"]
"""


class FileResult(Struct, frozen=True):
    path: str
    action: Literal["created", "updated", "kept"]


class InitDocument(Document):
    """What `review-loop init` prints."""

    SCHEMA = "init"
    files: list[FileResult]
    protected: str | None
    warnings: list[WarningText]


@click.command()
@click.option("--solo", is_flag=True, help="Ask for no approvals and no required people.")
@click.option(
    "--skills",
    type=click.Path(file_okay=False, path_type=Path),
    is_flag=False,
    flag_value=".agents/skills",
    help="Copy the skills into this folder, for agents without the plugin. Default: .agents/skills.",
)
@click.option(
    "--github/--no-github", default=None, help="Write the bot's workflows. Default: unless this is on another forge."
)
@click.option("--action", metavar="OWNER/REPO@REF", help="Your copy of review-loop on GitHub, for the workflows.")
@click.option("--score", is_flag=True, help="Also write a workflow that scores the reviewer weekly. It spends money.")
@policy_option
@format_option
def init(solo: bool, skills: Path | None, policy_ref: str | None, form: str, **workflow_options: Any) -> None:
    """Start a lessons file, a config that fits this repository, and the bot's workflows. Keeps any that exist."""
    repository = current_repository()
    options = WorkflowOptions(**workflow_options)
    with locked(repository.root):
        result = _write_files(repository, policy_ref, solo, skills and repository.root / skills, options)
    branch = result.protected or "the protected branch"
    headline = f"Set up. Rules apply once they are on {branch}."
    section = ReportSection("", [ReportItem(file.action, file.path) for file in result.files])
    step = f"check the floor in {CONFIG_FILE}, and merge these files into {branch}."
    step += " Then run `review-loop risk index` and `review-loop route`."
    print_report(Report(headline, [], [section], step, result, [each.text for each in result.warnings]), form)


def _write_files(
    repository: Repository, policy_ref: str | None, solo: bool, skills_folder: Path | None, options: WorkflowOptions
) -> InitDocument:
    """Write the files, after every check has passed, so that a refused run writes nothing."""
    refs, root = Refs(repository), repository.root
    protected, tree = protected_if_any(refs, policy_ref), WorkTree(repository, refs.head)
    # Untracked files, such as a virtualenv that git was not told to ignore, must not shape the floor.
    config = _config_text((Commit(repository, refs.head) if refs.head else tree).entries, solo)
    has_config = CONFIG_FILE in tree.entries and not _is_truncated(root / CONFIG_FILE, config.encode())
    if solo and has_config and not read_config(tree).is_solo:
        fix = f"to work alone, put this in it: {_SOLO_APPROVALS}"
        raise Failure(f"{CONFIG_FILE} exists, so nothing was written.", fix)
    skill_files, workflow_files = _skill_files(skills_folder) if skills_folder else {}, {}
    if names := workflows.workflow_names(repository, tree.entries, options):
        ref = protected.ref.name if protected else "main"
        branch = re.sub(rf"^(?:refs/heads/|(?:refs/remotes/)?(?:{'|'.join(map(re.escape, refs.remotes))})/)", "", ref)
        names_policy_ref = bool(policy_ref or POLICY_REF_SETTING.lower() in repository.config)
        action = workflows.action_name(options.action, root)
        workflow_files = workflows.render_workflows(names, action, branch, names_policy_ref=names_policy_ref)
        fix = "leave out --score" if names == [SCORE_WORKFLOW] else "add --no-github"
        _require_unobstructed([root / path for path in workflow_files], fix)

    differing = [file for file, data in skill_files.items() if file.exists() and file.read_bytes() != data]
    edited = [file for file in differing if not _is_truncated(file, skill_files[file])]
    warnings = [f"{file.name} differed from this version's. Yours is now {_back_up(file)}." for file in edited]
    files = [
        _create(root, CONFIG_FILE, config),
        _create(root, LESSONS_FILE, INTRODUCTION),
        *(_write_workflow(root, path, text, options.action) for path, text in workflow_files.items()),
        *(_overwrite(root, file, data) for file, data in skill_files.items()),
    ]
    warnings += protected.warnings if protected else ()
    for path in workflow_files:
        if ACTION_PLACEHOLDER.encode() in (root / path).read_bytes():
            command = "review-loop init --action OWNER/REPO@COMMIT"
            warnings.append(f"{path} needs your copy of review-loop on GitHub. Run `{command}`.")
    if options.score and not (root / GOLDEN_FILE).exists():
        collect = f"review-loop golden collect {GOLDEN_FILE} --from pulls"
        warnings.append(f"{SCORE_WORKFLOW} needs a golden set. Run `{collect}`.")
    if protected is None and refs.head:
        warnings.append(f"cannot tell which branch is protected. Run `git config {POLICY_REF_SETTING} BRANCH`.")
    return InitDocument(files, protected and protected.ref.name, list(map(WarningText, warnings)))


def _config_text(paths: Collection[str], solo: bool) -> str:
    entries = [
        f"\n  - paths: {json.dumps(patterns, ensure_ascii=False)}\n    level: {rule.level}\n    why: {rule.why}"
        for rule in BUILT_IN_FLOOR.rules
        if (patterns := _patterns_for_covered_paths(rule, paths))
    ]
    default_approvals = ", ".join(f"{level}: {number}" for level, number in Config().approvals.items())
    return _CONFIG.format(
        floor="".join(entries) or " []",
        about_approvals="No approvals and no required people." if solo else "Approvals for each level.",
        approvals=_SOLO_APPROVALS if solo else f"approvals: {{{default_approvals}}}",
    )


def _patterns_for_covered_paths(rule: FloorRule, paths: Collection[str]) -> list[str]:
    patterns = set()
    for path in filter(rule.covers, filter(str.isprintable, paths)):
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        folder = next((folder for folder in folders if rule.covers(f"{folder}/x")), None)
        patterns.add(f"{anchored_pattern(folder)}/" if folder else anchored_pattern(path))
    return sorted(patterns)


def _skill_files(folder: Path) -> dict[Path, bytes]:
    source = pack_folder("skills")
    files = sorted(filter(Path.is_file, source.rglob("*")))
    copies = {folder / file.relative_to(source): file.read_bytes() for file in files}
    _require_unobstructed(copies, "give --skills another folder")
    return copies


def _require_unobstructed(files: Iterable[Path], fix: str) -> None:
    for file in files:
        if file.is_symlink() or any(parent.exists() and not parent.is_dir() for parent in file.parents):
            raise Failure(f"{file} cannot be written: a link or a file is in the way.", fix)


def _create(root: Path, path: str, text: str) -> FileResult:
    file = root / path
    if os.path.lexists(file) and not _is_truncated(file, text.encode()):
        return FileResult(path, "kept")
    write_user_file(file, text)
    return FileResult(path, "created")


def _write_workflow(root: Path, path: str, text: str, action: str | None) -> FileResult:
    """An existing workflow is kept, except that `action` replaces the placeholder in it."""
    file = root / path
    if action and file.exists() and ACTION_PLACEHOLDER.encode() in (old := file.read_bytes()):
        return _overwrite(root, file, old.replace(ACTION_PLACEHOLDER.encode(), action.strip().encode()))
    return _create(root, path, text)


def _overwrite(root: Path, file: Path, data: bytes) -> FileResult:
    resolved, existed = file.resolve(), file.exists()
    path = (resolved.relative_to(root) if resolved.is_relative_to(root) else resolved).as_posix()
    if existed and file.read_bytes() == data:
        return FileResult(path, "kept")
    write_user_file(file, data)
    return FileResult(path, "updated" if existed else "created")


def _is_truncated(file: Path, whole: bytes) -> bool:
    """Whether a failed write left only a prefix of `whole`. A file whose last lines a user deleted does not count."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size >= len(whole):
        return False
    start = file.read_bytes()
    ends_between_lines = start.endswith(b"\n") or whole[len(start) :].startswith(b"\n")
    return whole.startswith(start) and (len(start) % _DISK_BLOCK_BYTES == 0 or not ends_between_lines)


def _back_up(file: Path) -> Path:
    """Copy the file to NAME.old, NAME.old1 and so on: the first that is free, or that holds the same bytes."""
    names = (file.with_name(f"{file.name}.old{number or ''}") for number in count())
    data = file.read_bytes()
    copy = next(name for name in names if not os.path.lexists(name) or (name.is_file() and name.read_bytes() == data))
    write_user_file(copy, data)
    return copy
