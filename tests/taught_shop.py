"""A shop whose lessons have triggers and evidence, and changes that meet them in other files."""

from lesson_files import FILE, lesson

FEES = """\
from decimal import ROUND_UP, Decimal

CARD_FEE_RATE = Decimal("0.029")


def card_fee(total):
    fee = total * CARD_FEE_RATE
    return fee.quantize(Decimal("0.01"), rounding=ROUND_UP)
"""
LOADER = "def load(rows):\n    for row in rows:\n        Order.objects.create(marker_argument=row)\n"
BROKEN = LOADER.replace("create(", "create[(") + "def broken(:\n"
WEEKLY = """\
from shop.fees import CARD_FEE_RATE


def weekly_card_fee(order):
    return round(order.total * CARD_FEE_RATE, 2)
"""
PATTERN = "$MODEL.objects.create($$$)"
HIT, RELATED = {"jobs/load.py": LOADER}, {"shop/weekly.py": WEEKLY}
WALK_AROUND = {"shop/fees.py": FEES.replace("    fee =", "    return round(total * CARD_FEE_RATE, 2)\n    fee =")}


def triggered(number, title, when=f"`{PATTERN}`", **fields):
    return lesson(number, title, **{"scope": "**/*.py", "kind": "convention", "when": when, **fields})


def taught(repo, more="", files=None):
    """Commit the shop, and return its lessons file: L-001 is pinned in `card_fee`, and L-002 has a trigger."""
    commit = repo.commit({"shop/fees.py": FEES, **(files or {})}, "Start")
    pin = f"shop/fees.py:7-8 @ {commit[:7]}"
    text = lesson(1, "Card fees round up", scope="shop/fees.py", why="the acquirer rounds card fees up.", evidence=pin)
    return {FILE: text + triggered(2, "Imports use COPY", why="one insert a row timed out.") + more}


def propose(repo, change, more="", files=None):
    repo.commit(taught(repo, more, files), "Teach")
    repo.branch()
    repo.commit(change, "Do the work")
    return repo
