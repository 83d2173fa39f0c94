"""A scratch clone to measure in, so that the clone a benchmark is given never changes."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
_SETTINGS = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]


class Clone:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._trees: dict[str, list[tuple[bytes, str, str]]] = {}
        self._reader = subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=path, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def git(self, *arguments: str) -> str:
        command = ["git", *_SETTINGS, *arguments]
        result = subprocess.run(command, cwd=self.path, env=ENVIRONMENT, capture_output=True)
        if result.returncode:
            raise SystemExit(f"git {' '.join(arguments)} failed: {result.stderr.decode(errors='replace')}")
        return result.stdout.decode(errors="replace")

    def mainline(self, tip: str = "HEAD") -> list[str]:
        """Return the branch's first-parent history, oldest first."""
        return self.git("rev-list", "--first-parent", "--reverse", tip).split()

    def check_out(self, commit: str) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)

    def commit(self, files: dict[str, str]) -> str:
        """Commit these files, and every edit on disk."""
        for name, text in files.items():
            (self.path / name).write_bytes(text.encode())
        if files:
            self.git("add", "--force", "--", *files)
        self.git("commit", "--quiet", "--all", "--allow-empty", "--message", "Benchmark")
        return self.git("rev-parse", "HEAD").strip()

    def files(self, commit: str, suffix: str) -> dict[str, str]:
        """Return the blob id of each regular file whose name has this suffix, by path."""
        return dict(self._walk(f"{commit}^{{tree}}", "", suffix))

    def text(self, blob: str) -> str:
        return self._read(blob)[1].decode(errors="replace")

    def close(self) -> None:
        self._reader.communicate()

    def _walk(self, tree: str, folder: str, suffix: str) -> Iterator[tuple[str, str]]:
        if tree not in self._trees:
            self._trees[tree] = list(_tree_entries(*self._read(tree)))
        for mode, name, oid in self._trees[tree]:
            if mode == b"40000":
                yield from self._walk(oid, f"{folder}{name}/", suffix)
            elif mode.startswith(b"100") and name.endswith(suffix):
                yield folder + name, oid

    def _read(self, name: str) -> tuple[str, bytes]:
        assert self._reader.stdin is not None
        assert self._reader.stdout is not None
        self._reader.stdin.write(f"{name}\n".encode())
        self._reader.stdin.flush()
        oid, _, size = self._reader.stdout.readline().decode().split()
        return oid, self._reader.stdout.read(int(size) + 1)[:-1]


def _tree_entries(oid: str, data: bytes) -> Iterator[tuple[bytes, str, str]]:
    offset = 0
    while offset < len(data):
        end = data.index(b"\0", offset)
        mode, _, name = data[offset:end].partition(b" ")
        offset = end + 1 + len(oid) // 2
        yield mode, os.fsdecode(name), data[end + 1 : offset].hex()


@contextmanager
def scratch_clone(source: Path, *, shallow: bool = False, files: bool = True) -> Iterator[Clone]:
    """Clone `source` at the commit that it has checked out. A shallow clone has only that commit."""
    options = ["--depth=1", source.resolve().as_uri()] if shallow else ["--shared", str(source.resolve())]
    if not files:
        options.append("--no-checkout")
    with tempfile.TemporaryDirectory(prefix="review-loop-benchmark-") as folder:
        result = subprocess.run(["git", "clone", "--quiet", *options, folder], env=ENVIRONMENT, capture_output=True)
        if result.returncode:
            raise SystemExit(f"cannot clone {source}: {result.stderr.decode(errors='replace')}")
        clone = Clone(Path(folder))
        try:
            yield clone
        finally:
            clone.close()
