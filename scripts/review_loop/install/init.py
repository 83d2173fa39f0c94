"""`init`: a lessons file, a config that fits the repository, the workflows, and the skills as plain folders.

`review-loop init`.
"""

import json
import os
import re
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, WorkTree
from review_loop.core.git.user_files import write_user_file
from review_loop.core.globs import anchored_pattern
from review_loop.core.lessons.lesson import INTRODUCTION, LESSONS_FILE
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import POLICY_REF_SETTING, protected_if_any
from review_loop.core.policy.config import Config
from review_loop.core.policy.floor import BUILT_IN_FLOOR, CONFIG_FILE, FloorRule
from review_loop.core.policy.policy import read_config
from review_loop.core.resources import pack_folder
from review_loop.install.workflows import (
    BOT,
    FOLDER,
    GOLDEN_FILE,
    NO_ACTION,
    SCORE,
    action_name,
    is_on_another_forge,
    workflows,
)

_BLOCK = 512  # Bytes. A full disk ends a file at a multiple of this.
_SOLO = "approvals: {low: 0, medium: 0, high: 0}"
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


class FileResult(NamedTuple):
    path: str
    action: str  # created, updated or kept


class WorkflowOptions(NamedTuple):
    is_wanted: bool | None  # None: unless the repository is on another forge.
    action: str | None
    is_scored: bool = False


class InitResult(NamedTuple):
    files: list[FileResult]
    protected: str | None
    warnings: list[str]


def set_up(
    repository: Repository, policy_ref: str | None, solo: bool, skills: Path | None, bot: WorkflowOptions
) -> InitResult:
    """Each file is written whole, so a run that was stopped is finished by the next."""
    with locked(repository.root):
        return _set_up(repository, policy_ref, solo, skills, bot)


def _set_up(
    repository: Repository, policy_ref: str | None, solo: bool, skills: Path | None, bot: WorkflowOptions
) -> InitResult:
    refs, root = Refs(repository), repository.root
    protected, tree = protected_if_any(refs, policy_ref), WorkTree(repository, refs.head)
    # Untracked files, such as a virtualenv that git was not told to ignore, are not the team's.
    config = _config((Commit(repository, refs.head) if refs.head else tree).entries, solo)
    has_config = CONFIG_FILE in tree.entries and not _was_cut_short(root / CONFIG_FILE, config.encode())
    if solo and has_config and not read_config(tree).is_solo:
        raise Failure(f"{CONFIG_FILE} exists, so nothing was written.", f"to work alone, put this in it: {_SOLO}")
    copies, flows = _skill_files(skills) if skills else {}, {}
    if names := _workflow_names(repository, tree.entries, bot):
        name = protected.ref.name if protected else "main"
        branch = re.sub(rf"^(?:refs/heads/|(?:refs/remotes/)?(?:{'|'.join(map(re.escape, refs.remotes))})/)", "", name)
        is_chosen = bool(policy_ref or POLICY_REF_SETTING.lower() in repository.config)
        flows = workflows(names, action_name(bot.action, root), branch, is_chosen=is_chosen)
        _require_way([root / name for name in flows], "leave out --score" if names == [SCORE] else "add --no-github")
    edited = [file for file, data in copies.items() if _was_edited(file, data)]
    saved = [f"{file.name} differed from this version's. Yours is now {_set_aside(file)}." for file in edited]
    files = [
        _create(root, CONFIG_FILE, config),
        _create(root, LESSONS_FILE, INTRODUCTION),
        *(_workflow(root, name, text, bot.action) for name, text in flows.items()),
        *(_copy(data, file, root) for file, data in copies.items()),
    ]
    warnings = [*saved, *(protected.warnings if protected else ())]
    for name in (each for each in flows if NO_ACTION.encode() in (root / each).read_bytes()):
        warnings.append(
            f"{name} needs your copy of review-loop on GitHub. Run `review-loop init --action OWNER/REPO@COMMIT`."
        )
    if bot.is_scored and not (root / GOLDEN_FILE).exists():
        warnings.append(f"{SCORE} needs a golden set. Run `review-loop golden collect {GOLDEN_FILE} --from pulls`.")
    if protected is None and refs.head:
        warnings.append(f"cannot tell which branch is protected. Run `git config {POLICY_REF_SETTING} BRANCH`.")
    return InitResult(files, protected and protected.ref.name, warnings)


def _workflow_names(repository: Repository, paths: Collection[str], bot: WorkflowOptions) -> list[str]:
    """Scoring spends money, so only whoever asks gets it. One that is there may still need the action's name."""
    is_usual = bot.is_wanted is None and (bot.action or not is_on_another_forge(repository, paths))
    names = list(BOT) if bot.is_wanted or is_usual else []
    return names + [SCORE] * bool(bot.is_scored or (bot.action and f"{FOLDER}/{SCORE}" in paths))


def _config(paths: Collection[str], solo: bool) -> str:
    entries = [
        f"  - paths: {json.dumps(patterns, ensure_ascii=False)}\n    level: {rule.level}\n    why: {rule.why}"
        for rule in BUILT_IN_FLOOR.rules
        if (patterns := _fitted(rule, paths))
    ]
    usual = ", ".join(f"{level}: {number}" for level, number in Config().approvals.items())
    return _CONFIG.format(
        floor="".join(f"\n{entry}" for entry in entries) or " []",
        about_approvals="No approvals and no required people." if solo else "Approvals for each level.",
        approvals=_SOLO if solo else f"approvals: {{{usual}}}",
    )


def _fitted(rule: FloorRule, paths: Collection[str]) -> list[str]:
    """The folders and files that a built-in rule finds here, by their own names."""
    found = set()
    for path in filter(rule.covers, filter(str.isprintable, paths)):
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        folder = next((folder for folder in folders if rule.covers(f"{folder}/x")), None)
        found.add(f"{anchored_pattern(folder)}/" if folder else anchored_pattern(path))
    return sorted(found)


def _create(root: Path, name: str, text: str) -> FileResult:
    file = root / name
    if os.path.lexists(file) and not _was_cut_short(file, text.encode()):
        return FileResult(name, "kept")
    write_user_file(file, text)
    return FileResult(name, "created")


def _was_cut_short(file: Path, whole: bytes) -> bool:
    """Empty, or the start of what `init` writes, cut where no person who deleted its last lines would have."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size >= len(whole):
        return False
    start = file.read_bytes()
    is_between_lines = start.endswith(b"\n") or whole[len(start) :].startswith(b"\n")
    return whole.startswith(start) and (len(start) % _BLOCK == 0 or not is_between_lines)


def _workflow(root: Path, name: str, text: str, action: str | None) -> FileResult:
    file = root / name
    if action and file.exists() and NO_ACTION.encode() in (old := file.read_bytes()):
        return _copy(old.replace(NO_ACTION.encode(), action.strip().encode()), file, root)
    return _create(root, name, text)


def _require_way(files: Iterable[Path], fix: str) -> None:
    for file in files:
        if file.is_symlink() or any(parent.exists() and not parent.is_dir() for parent in file.parents):
            raise Failure(f"{file} cannot be written: a link or a file is in the way.", fix)


def _skill_files(folder: Path) -> dict[Path, bytes]:
    source = pack_folder("skills")
    copies = {
        folder / file.relative_to(source): file.read_bytes() for file in sorted(source.rglob("*")) if file.is_file()
    }
    _require_way(copies, "give --skills another folder")
    return copies


def _was_edited(file: Path, data: bytes) -> bool:
    return file.exists() and file.read_bytes() != data and not _was_cut_short(file, data)


def _set_aside(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.old{number or ''}") for number in count())
    data = file.read_bytes()
    copy = next(name for name in names if not os.path.lexists(name) or (name.is_file() and name.read_bytes() == data))
    write_user_file(copy, data)
    return copy


def _copy(data: bytes, file: Path, root: Path) -> FileResult:
    action = "created" if not file.exists() else "kept" if file.read_bytes() == data else "updated"
    if action != "kept":
        write_user_file(file, data)
    full = file.resolve()
    return FileResult((full.relative_to(root) if full.is_relative_to(root) else full).as_posix(), action)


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
def init(
    solo: bool,
    skills: Path | None,
    github: bool | None,
    action: str | None,
    score: bool,
    policy_ref: str | None,
    form: str,
) -> None:
    """Start a lessons file, a config that fits this repository, and the bot's workflows. Keeps any that exist."""
    repository = current_repository()
    done = set_up(
        repository, policy_ref, solo, skills and repository.root / skills, WorkflowOptions(github, action, score)
    )
    branch = done.protected or "the protected branch"
    document = {
        "files": [each._asdict() for each in done.files],
        "protected": done.protected,
        "warnings": [{"text": text} for text in done.warnings],
    }
    step = f"check the floor in {CONFIG_FILE}, and merge these files into {branch}."
    step += " Then run `review-loop risk index` and `review-loop route`."
    section = ReportSection("", [ReportItem(each.action, each.path) for each in done.files])
    print_report(
        Report(f"Set up. Rules apply once they are on {branch}.", [], [section], step, document, done.warnings), form
    )
