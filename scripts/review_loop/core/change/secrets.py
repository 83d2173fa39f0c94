"""Learning a change's secrets before anything is masked, since one file may reveal what another only repeats."""

from collections.abc import Callable, Collection, Iterable, Mapping

from review_loop.core.change.change import FileChange
from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE, Commit, Snapshot, WorkTree, is_script_or_rule
from review_loop.core.masking import remember_every_line, remember_secrets_in
from review_loop.core.masking.files import is_secrets_file


def learn_secrets(files: Iterable[FileChange]) -> None:
    for file in files:
        remember_secrets_in(file.old_text, file.path)
        remember_secrets_in(file.new_text, file.path)


def learn_untracked_secrets(
    repository: Repository,
    head_name: str,
    stored: Mapping[str, str | None],
    is_rule: Callable[[str], bool] = lambda _: False,
) -> None:
    """Runs stored before 0.5.0 hold untracked files such as `.env`. A replay or resume must not send them again."""
    files = {path: text for path, text in stored.items() if text and is_secrets_file(path)}
    if files and head_name == WORKTREE:
        tracked = repository.records("ls-files", "-z", "--", *(f":(literal){path}" for path in files))
        for path in files.keys() - tracked:
            if not is_script_or_rule(path, files[path][:2].encode(), is_rule):
                remember_every_line(files[path])


def learn_secrets_again(base: Commit, head: str | None, head_name: str, paths: Collection[str]) -> None:
    """A stored change is masked, but a person or an agent may repeat what they saw in the real files."""
    repository = base.repository
    versions: list[Snapshot] = [base]
    if head_name == WORKTREE:
        versions.append(WorkTree(repository, head))
    elif head and repository.info(head):
        versions.append(Commit(repository, head))
    for version in versions:
        files = [path for path in paths if path in version.entries and version.entries[path].is_file]
        for path, data in zip(files, version.read_many(files, LARGEST_COMPARED), strict=True):
            remember_secrets_in((data or b"").decode("utf-8-sig", "backslashreplace"), path)
