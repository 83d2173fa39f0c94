"""The folders of dependencies that the user installed in the checkout."""

import posixpath
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.runners.detect import folders_above

_ENVIRONMENTS = (".venv", "venv", "env", ".env")


class InstalledDependencies(NamedTuple):
    python: tuple[str, ...]  # Virtual environments, the nearest first.
    node: tuple[str, ...]  # Every `node_modules` of the workspace.
    checkouts: frozenset[Path]  # This one and git's other working trees, any of which an editable install may name.
    left_out: tuple[str, ...]  # What is no part of the project, even where git was not told to ignore it.


def find_installed(snapshot: Snapshot, folder: str) -> InstalledDependencies:
    checkout = snapshot.repository.root.resolve()
    above = list(folders_above(posixpath.join(folder, "file")))
    python = [posixpath.join(each, name) for each in above for name in _ENVIRONMENTS]
    manifests = (path for path in snapshot.entries if posixpath.basename(path) == "package.json")
    projects = {*above, *(posixpath.dirname(path) for path in manifests if "node_modules" not in path.split("/"))}
    node = sorted(posixpath.join(each, "node_modules") for each in projects)
    # One that git tracks, or that lies behind a link, could come from the change, and point at anything of the user's.
    tracked = {
        each.lower() for path in snapshot.repository.records("ls-files", "-z") for each in (path, *folders_above(path))
    }

    def is_own(path: str) -> bool:
        parent = (checkout / path).parent
        return (checkout / path).is_dir() and parent.resolve() == parent and path.lower() not in tracked

    python = [path for path in python if is_own(path) and (checkout / path / "pyvenv.cfg").is_file()]
    node = list(filter(is_own, node))
    trees = snapshot.repository.run("worktree", "list", "--porcelain").split("\n")
    checkouts = {checkout, *(Path(line[9:]).resolve() for line in trees if line.startswith("worktree "))}
    return InstalledDependencies(tuple(python), tuple(node), frozenset(checkouts), (*python, *node))
