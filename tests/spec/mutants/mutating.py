"""Planning and trying mutants in a real repository."""

from review_loop.core.git.repository import Repository
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.mutants.plan import plan_mutants

PYTEST = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'}


def change(repo, before, after):
    """`before` is on the protected branch, and `after` on disk."""
    repo.commit(before)
    repo.branch()
    repo.write(after)
    return repo


def plan(repo, *patches):
    return plan_mutants(
        *load_change_and_policy(Repository(repo.path), ChangeSelection()),
        [MutantPatch("bug.diff", text) for text in patches],
    )


def mutate(repo, *options, stdin=None):
    """The exit code and the document. One mutant at a time, since each further copy costs a start of the runner."""
    result = repo.run("mutate", "--format", "json", "--jobs", 1, *options, stdin=stdin)
    return result.code, result.json("mutate")


def outcomes(document):
    """By the mutated text."""
    return {each["after"].strip(): each["outcome"] for each in document["mutants"]}


def patch(path, old, new):
    return f"--- a/{path}\n+++ b/{path}\n@@\n-{old}\n+{new}\n"
