"""A change with findings, shared by the tests of findings, overrides and apprentices."""

import json

from lesson_files import PATH, STATEMENT

FEES = "ledger/fees.py"
CODE = """\
def late_fee(statement, days):
    if days > 30:
        return statement.total * 0.02
    return 0


def waive(statement, user):
    statement.fees.clear()
    return statement
"""
BOUNDARY = {
    "path": FEES,
    "start": 2,
    "end": 2,
    "severity": "bug",
    "confidence": 0.8,
    "title": "Zebra: day thirty is not charged",
    "body": "Okapi: the limit is exclusive, so a statement exactly thirty days late pays no fee.",
    "quote": "if days > 30:",
    "lessons": [],
}
PERMISSION = BOUNDARY | {
    "start": 7,
    "end": 8,
    "severity": "improvement",
    "title": "Zebra: anyone can waive fees",
    "body": "Okapi: the user is never checked for permission.",
    "quote": "statement.fees.clear()",
}
WHY = "the contract gives thirty full days of grace, so the fee starts on day 31"


def with_change(repo, files=None):
    repo.commit({PATH: STATEMENT, **(files or {})})
    repo.branch()
    repo.commit({FEES: CODE}, "Charge late fees")
    return repo


def as_json(*findings):
    return json.dumps({"findings": findings})


def run(repo, schema, *arguments, stdin=None, code=0):
    result = repo.run(*arguments, "--format", "json", stdin=stdin)
    assert result.code == code, result.err
    return result.json(schema)


def submit(repo, *findings, options=()):
    return run(repo, "findings", "findings", "submit", "-", *options, stdin=as_json(*findings))


def override(repo, *arguments, stdin=None, code=0):
    return run(repo, "findings-ruling", "findings", "override", *arguments, "--by", "@dana", stdin=stdin, code=code)


def step(repo, name, *arguments):
    schema = {"drill": "start", "status": "start"}.get(name, name)
    return run(repo, f"apprentice-{schema}", "apprentice", name, *arguments)


def judge_all(repo, answers):
    """`answers` gives the stance and the reason by a word of the title."""
    while item := step(repo, "next")["item"]:
        stance, because = next(answer for word, answer in answers.items() if word in item["title"])
        step(repo, "judge", stance, "--because", because)
    return step(repo, "debrief")
