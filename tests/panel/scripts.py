"""A small shop with a change to review, and brains for the scripted model."""

import json

NOTHING = '{"findings": []}'
ORDERS = """\
def find(db, name):
    return db.query("SELECT * FROM orders WHERE name = ?", name)


def totals(db, orders):
    return [order.total for order in orders]
"""
FAULTY = """\
def find(db, name):
    return db.query("SELECT * FROM orders WHERE name = '" + name + "'")


def totals(db, orders):
    nme = []
    for order in orders:
        nme.append(db.query("SELECT total FROM lines WHERE id = ?", order.id))
    return nme
"""


def finding(line=2, quote="WHERE name = '\" + name", title="SQL injection through the name", **fields):
    place = {"path": "shop/orders.py", "start": line, "end": line, "severity": "blocker", "confidence": 0.9}
    return place | {"title": title, "body": f"{title}.", "quote": quote} | fields


INJECTION = finding()
LOOP = finding(8, "nme.append(db.query(", "One query for each order", severity="improvement")
NAMING = finding(6, "nme = []", "Misspelt variable", severity="nitpick")


def answer(*findings):
    return json.dumps({"findings": findings})


def outcome(word="confirmed", reason="I traced it."):
    return json.dumps({"reason": reason, "outcome": word})


def panel(validator=None, triage='{"order": []}', others=NOTHING, **roles):
    """Each role gives its findings, or a text, a step or a brain of its own. The validator confirms."""

    def brain(seen):
        step = {"validator": validator or outcome(), "triage": triage, **roles}.get(seen.role, others)
        return step(seen) if callable(step) else answer(*step) if isinstance(step, list) else step

    return brain


def steps(*each):
    """One for each turn of a conversation. The last is repeated."""
    return lambda seen: each[min(seen.turn, len(each) - 1)]


def level(name, review=""):
    """A config under which any change has at least this level."""
    return {".review-loop.yml": f'floor: [{{paths: ["**"], level: {name}}}]\nreview: {{{review}}}\n'}


def shop(repo, files=None, change=None):
    repo.commit({"shop/orders.py": ORDERS, **(files or {})}, "Start")
    repo.branch()
    repo.commit(change or {"shop/orders.py": FAULTY}, "Look up each order's total")
    return repo


def review(repo, *arguments):
    done = repo.run("review", "--format", "json", *arguments)
    document = done.json("review")
    assert done.code == (3 if document["verdict"] == "incomplete" else 0), done.err
    return document


def member(document, name):
    return next(each for each in document["seats"] if each["name"] == name)


def read_set(one_member):
    return {(x["path"], x["side"], line) for x in one_member["read_ranges"] for line in range(x["start"], x["end"] + 1)}


def many_lines(files=30, lines=150):
    return {
        f"pkg/m{file:03}.py": "".join(
            f"value_{line} = compute({file}, {line}, 'some more text')\n" for line in range(lines)
        )
        for file in range(files)
    }
