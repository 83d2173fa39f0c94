"""A small project with lessons, shared by the tests of lessons and routes."""

FILE = "REVIEW-LESSONS.md"
CONFIG = ".review-loop.yml"

STATEMENT = """\
from decimal import ROUND_HALF_EVEN, Decimal

CENT = Decimal("0.01")


def describe(statement):
    lines = [f"{entry.name}: {entry.amount}" for entry in statement.entries]
    return "\\n".join(lines)


def total(amounts):
    exact = sum(amounts, Decimal(0))
    label = "total due"
    return label, exact.quantize(CENT, rounding=ROUND_HALF_EVEN)


def overdue(statement, today):
    if statement.paid:
        statement.close()
    statement.touch(today)
    return statement.due < today
"""
PATH = "ledger/statement.py"


def lesson(number=1, title="Totals round half to even", **fields):
    """One lesson's text. A field given as None is left out."""
    usual = {"scope": "ledger/", "kind": "decision", "why": "the bank does.", "taught_by": "@dana, 2026-03-02"}
    lines = [f"- {name.replace('_', ' ')}: {value}" for name, value in (usual | fields).items() if value is not None]
    return "\n".join([f"## L-{number:03d} {title}", *lines, "", ""])


def teach(repo, lines="12-14", files=None, **fields):
    """Commit the project, then a lesson with a typed pin on it."""
    commit = repo.commit({PATH: STATEMENT, "README.md": "# Ledger\n", **(files or {})})
    repo.commit({FILE: lesson(**{"evidence": f"{PATH}:{lines} @ {commit[:7]}", **fields})})
    return commit


def add(
    repo, evidence=f"{PATH}:12-14", *more, kind="decision", title="Totals round half to even", why="the bank does."
):
    arguments = ["--title", title, "--kind", kind, "--why", why, "--taught-by", "@dana", "--evidence", evidence]
    result = repo.run("lessons", "add", *arguments, *more, "--format", "json")
    assert result.code == 0, result.err
    return result.json("lessons-edit")["lessons"][0]


def check(repo, *arguments):
    result = repo.run("lessons", "check", "--format", "json", *arguments)
    document = result.json("lessons")
    assert result.code == (0 if document["passed"] else 1)
    return document


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def refused(result, *words, code=2):
    """One fault and one fix, with no traceback and no result."""
    assert (result.code, result.out) == (code, ""), result.err
    fault, fix = result.err.splitlines()
    assert fault.startswith("error: ")
    assert fix.startswith("fix:   ")
    for word in words:
        assert word in result.err
