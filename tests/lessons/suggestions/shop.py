"""A small project whose history suggests three lessons: a revert, repeated fixes and a comment."""

import os
import subprocess

from lesson_files import edited

CART, TAX, RETRY = "shop/cart.py", "shop/tax.py", "shop/retry.py"
FILES = {
    CART: """\
class Cart:
    def total(self, coupons):
        amount = sum(item.price for item in self.items)
        amount -= sum(coupon.value for coupon in coupons)
        return max(amount, self.minimum_charge)

    def describe(self):
        return ", ".join(item.name for item in self.items)
""",
    TAX: """\
def tax_on(amount, rate):
    exact = amount * rate.as_fraction()
    # We round down on purpose, whatever the rate says
    # about halves.
    return math.floor(exact * 100) / 100
""",
    RETRY: """\
def charge(gateway, order):
    request = gateway.prepare(order.identifier)
    answer = gateway.send(request, attempts=1)
    return answer.receipt_number
""",
}
RETRIED = edited(FILES[RETRY], "gateway.send(request, attempts=1)", "with_backoff(gateway.send, request)")
FIXES = {
    "Fix expired coupons in the total": "coupons = [each for each in coupons if each.is_current]",
    "Fix a coupon that is counted twice": "coupons = list(dict.fromkeys(coupons))",
    "Fix expired coupons at midnight": "coupons = without_those_ending(coupons, self.day)",
}


def commit(repo, files, message, who="Dana <dana@shop.test>", day="2026-03-01"):
    repo.write(files)
    repo.git("add", "-A")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
    command = ["git", "commit", "-qm", message, "--author", who, "--allow-empty"]
    subprocess.run(command, cwd=repo.path, env=os.environ | dates, check=True)


def fix(repo, message, line, **more):
    text = edited(repo.read(CART), "        amount = sum", f"        {line}\n        amount = sum")
    commit(repo, {CART: text}, message, **more)


def revert(repo, subject="Retry failed charges", because="", files=None):
    undone = repo.git("rev-parse", "HEAD")
    message = f'Revert "{subject}"\n\nThis reverts commit {undone}.\n\n{because}'
    commit(repo, files or {RETRY: FILES[RETRY]}, message, "Omar <7+omar@users.noreply.github.com>")


def build(repo):
    commit(repo, FILES, "Open the shop", day="2026-01-01")
    for number, (message, line) in enumerate(FIXES.items(), 1):
        fix(repo, message, line, who="Lee <lee@shop.test>", day=f"2026-02-{number}0".replace("30", "27"))
    commit(repo, {RETRY: RETRIED}, "Retry failed charges")
    revert(repo, because="It caused double charges.")
    return repo


def suggest(repo, *options):
    result = repo.run("lessons", "suggest", "--format", "json", *options)
    assert result.code == 0, result.err
    return result.json("lessons-drafts")


def by_source(repo, *options):
    drafts = suggest(repo, *options)["drafts"]
    found = {draft["source"]["kind"]: draft for draft in drafts}
    assert len(found) == len(drafts), drafts
    return found


def waiting(repo):
    return {each["id"] for each in repo.run("lessons", "drafts", "--format", "json").json("lessons-drafts")["drafts"]}
