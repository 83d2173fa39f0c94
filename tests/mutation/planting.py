"""Planning and trying plants in a real repository."""

from review_loop.git.repository import Repository
from review_loop.mutation.patches import Patch
from review_loop.mutation.plan import plan_plants
from review_loop.routing.subject import Selection, load_subject

PYTEST = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'}


def change(repo, before, after):
    """`before` is on the protected branch, and `after` on disk."""
    repo.commit(before)
    repo.branch()
    repo.write(after)
    return repo


def plan(repo, *patches):
    return plan_plants(*load_subject(Repository(repo.path), Selection()), [Patch("bug.diff", text) for text in patches])


def mutate(repo, *options, stdin=None):
    """The exit code and the document. One plant at a time, since each further copy costs a start of the runner."""
    result = repo.run("mutate", "--format", "json", "--jobs", 1, *options, stdin=stdin)
    return result.code, result.json("mutate")


def outcomes(document):
    """By the planted text."""
    return {each["after"].strip(): each["outcome"] for each in document["mutants"]}


def patch(path, old, new):
    return f"--- a/{path}\n+++ b/{path}\n@@\n-{old}\n+{new}\n"
