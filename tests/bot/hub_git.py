"""The bare repository behind the hub, and what GitHub works out from it."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass

NOTHING = "0" * 40
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
SETTINGS = """\
[user]
name = GitHub
email = noreply@github.com
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
[http]
receivepack = true
[receive]
hideRefs = refs/pull
autogc = false
[gc]
auto = 0
[maintenance]
auto = false
"""


@dataclass(frozen=True)
class File:
    path: str
    old_path: str
    status: str
    blob: str
    patch: str

    def count(self, sign):
        return self.patch.count(f"\n{sign}")

    def places(self, side):
        """For each line of that side that the patch shows: where its hunk starts and where it is, in patch rows."""
        found, start, line = {}, 0, 0
        for position, row in enumerate(self.patch.split("\n")):
            if header := HUNK.match(row):
                start, line = position, int(header[1 if side == "LEFT" else 3])
            elif row.startswith((" ", "-" if side == "LEFT" else "+")):
                found[line] = (start, position)
                line += 1
        return found


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list
    author: dict
    committer: dict
    message: str


class Bare:
    def __init__(self, path):
        self.path = path
        self._env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "TZ": "UTC",
        }
        path.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "-b", "main")
        with (path / "config").open("a", encoding="utf-8") as config:
            config.write(SETTINGS)
        # These take commit ids, so their answers never change.
        self.files, self.commits = functools.cache(self._files), functools.cache(self._commits)
        self._edits = functools.cache(self._read_edits)

    def run(self, *arguments, stdin=b"", env=None):
        return subprocess.run(
            ["git", *arguments], cwd=self.path, env=self._env | (env or {}), input=stdin, capture_output=True
        )

    def text(self, *arguments):
        done = self.run(*arguments)
        assert not done.returncode, (done.stderr or done.stdout).decode(errors="replace")
        return done.stdout.decode(errors="replace")

    def git(self, *arguments):
        return self.text(*arguments).strip()

    def resolve(self, ref):
        """The commit's id, or None."""
        done = self.run("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return done.stdout.decode().strip() or None

    def tip(self, branch):
        # Nearly every reply needs a tip, and a process costs more than the rest of the reply.
        loose = self.path / "refs/heads" / branch
        if ".." not in branch and loose.is_file():
            return loose.read_text(encoding="utf-8").strip()
        return self.resolve(f"refs/heads/{branch}")

    def branches(self):
        listed = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    def is_ancestor(self, old, new):
        return not self.run("merge-base", "--is-ancestor", old, new).returncode

    def merge(self, base, head, message):
        tree = self.git("merge-tree", "--write-tree", base, head)
        return self.git("commit-tree", tree, "-p", base, "-p", head, "-m", message)

    def _files(self, base, head):
        listing, _, patches = self.text("diff", "-M", "--raw", "-p", "-z", "--no-abbrev", f"{base}...{head}").partition(
            "\0\0"
        )
        fields = iter(listing.split("\0") if listing else [])
        sections = iter(re.split(r"^diff --git ", patches, flags=re.MULTILINE)[1:])
        files = []
        for entry in fields:
            _, _, old_blob, blob, status = entry.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            # Git prints a change of type as a removal and an addition.
            parts = [next(sections) for _ in range(2 if status == "T" else 1)]
            patch = "".join(part[hunk.start() :] for part in parts if (hunk := HUNK.search(part))).removesuffix("\n")
            files.append(File(path, old_path, STATUSES[status[0]], old_blob if status == "D" else blob, patch))
        return files

    def _commits(self, *revisions):
        """Oldest first."""
        layout = "--format=" + "%n".join(["%H", "%T", "%P", "%an", "%ae", "%ad", "%cn", "%ce", "%cd", "%B"])
        listed = self.text("log", "-z", "--reverse", "--date=format-local:%Y-%m-%dT%H:%M:%SZ", layout, *revisions)
        commits = []
        for entry in listed.split("\0")[:-1]:
            sha, tree, parents, *people, message = entry.split("\n", 9)
            author, committer = (
                dict(zip(("name", "email", "date"), person, strict=True)) for person in (people[:3], people[3:])
            )
            commits.append(Commit(sha, tree, parents.split(), author, committer, message.rstrip("\n")))
        return commits

    def _read_edits(self, old, new, path):
        patch = self.text("diff", "-U0", "--no-renames", old, new, "--", f":(literal){path}")
        return [(int(start), int(removed or 1), int(added or 1)) for start, removed, _, added in HUNK.findall(patch)]

    def follow(self, old, new, path, line):
        """Where a line of one commit is in another, or None if it was changed."""
        moved = line
        for start, removed, added in self._edits(old, new, path) if old != new else []:
            if start <= line < start + removed:
                return None
            if start < line:
                moved += added - removed
        return moved

    def serve(self, method, path, query, headers, body):
        """One request of git's smart HTTP protocol, as (status, headers, body)."""
        request = {
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROJECT_ROOT": str(self.path),
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": method,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        }
        head, _, content = self.run("http-backend", stdin=body, env=request).stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        fields.pop("Content-Length", None)
        return int(fields.pop("Status", "200")[:3]), fields, content
