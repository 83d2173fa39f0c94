"""Committing one file on a new branch, without touching the checkout or the index."""

from review_loop.errors import Unfinished
from review_loop.git.repository import Repository


def commit_on_new_branch(repository: Repository, parent: str, branch: str, name: str, text: str, message: str) -> None:
    """`name` is a file at the top of the repository."""

    def git(*arguments: str, given: str = "") -> str:
        done = repository.attempt(*arguments, stdin=given.encode(errors="surrogateescape"))
        if done.status:
            fix = "run it where git may write and knows your name and email, or leave out --commit"
            raise Unfinished(f"the branch {branch} was not made: {done.complaint}", fix)
        return done.text

    blob = git("hash-object", "-w", "--no-filters", "--stdin", given=text)
    kept = [entry for entry in repository.records("ls-tree", "-z", parent) if entry.partition("\t")[2] != name]
    tree = git(
        "mktree", "-z", "--missing", given="".join(f"{each}\0" for each in (*kept, f"100644 blob {blob}\t{name}"))
    )
    git("update-ref", f"refs/heads/{branch}", git("commit-tree", tree, "-p", parent, given=f"{message}\n"), "")
