"""Real git repositories, and the real command line run inside them."""

import contextlib
import functools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import jsonschema
from click.testing import CliRunner

from review_loop.core.change.build import build_change
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.masking import forget_secrets

PROJECT = Path(__file__).resolve().parent.parent


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self, schema):
        """The printed document, which must fit the schema that we publish for it and the one that was released."""
        assert self.out, self.err
        document = json.loads(self.out)
        for validator in _validators(schema):
            validator.validate(document)
        return document


@functools.cache
def _validators(name):
    current, released = (PROJECT / folder / f"{name}.schema.json" for folder in ("schemas", "tests/released/schemas"))
    files = [current, released] if released.exists() else [current]
    return [jsonschema.Draft202012Validator(json.loads(file.read_bytes())) for file in files]


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def init(cls, path, branch="main"):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", branch)
        return repo

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def git(self, *arguments, check=True, stdin=None):
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, input=stdin, capture_output=True, encoding="utf-8", errors="replace"
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write each path's text or bytes. None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, files=None, message="Work"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        with contextlib.suppress(OSError):  # On a branch of a plain repository, this spares a process.
            return self.read(".git/" + self.read(".git/HEAD").removeprefix("ref: ").strip()).strip()
        return self.git("rev-parse", "HEAD")

    def branch(self, name="feature"):
        self.git("switch", "-q", "-c", name)

    def change(self, base="main", head=None):
        refs = Refs(Repository(self.path))
        return build_change(refs, refs.resolve(base, "--base"), head and refs.resolve(head, "--head"))

    def run(self, *arguments, stdin=None, folder="."):
        """The command line, from its arguments to its exit code, in this process: a new one costs half a second."""
        from review_loop.cli import cli

        forget_secrets()  # A new process knows no secrets.
        with contextlib.chdir(self.path / folder):
            done = CliRunner().invoke(cli, [str(word) for word in arguments], input=stdin, catch_exceptions=False)
        return Result(done.exit_code, done.stdout, done.stderr)

    def spawn(self, *arguments, env=None, stdin=None):
        """The command line in a process of its own."""
        done = subprocess.run(
            [sys.executable, "-P", "-m", "review_loop", *map(str, arguments)],
            cwd=self.path,
            env={**os.environ, "PYTHONPATH": str(PROJECT / "scripts"), **(env or {})},
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def route(self, *arguments):
        result = self.run("route", "--format", "json", *arguments)
        assert result.code == 0, result.err
        return result.json("route")
