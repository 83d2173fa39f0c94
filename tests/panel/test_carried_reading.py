"""Reading is carried over only while the code that a patch relies on is as it was."""

import pytest

from panel.scripts import finding, level, panel, review, seat, shop

ALONE = level("high", "panel: {high: [general]}")
FEES = "RATE = 2\n\n\ndef fee(total):\n    return total * 3\n\n\nclass Card:\n    def __init__(self):\n        pass\n"
CALLERS = {"a.py": "print(fee(10))\n", "b.py": "print(RATE)\n", "c.py": "card = Card()\n", "d.py": "total = 1\n"}


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_new_merge_base_has_the_same_patch_read_again(repo, model, command):
    shop(repo, {"fees.py": FEES, **ALONE}, {"a.py": CALLERS["a.py"]})
    assert review(repo)["verdict"] == "clean"
    repo.git("switch", "-q", "main")
    repo.commit({"fees.py": FEES.replace("fee(total)", "fee(total, rate)")})
    repo.git("switch", "-q", "feature")
    model.seen = []
    assert (review(repo)["verdict"], model.seen) == ("clean", [])  # Until main is brought in, the code is the same.
    repo.git(command, "-q", "main")
    model.brain = panel(general=[finding(1, "fee(10)", "An argument is missing", path="a.py")])
    done = review(repo)
    assert (done["verdict"], seat(done, "general")["carried"]) == ("changes_needed", 0)


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("fee(total)", "fee(total, rate)", {"a.py"}),
        ("return total * 3", "total = None", {"a.py"}),
        ("def fee", "def charge", {"a.py"}),
        ("RATE = 2", "RATE = '2'", {"b.py"}),
        ("(self)", "(self, number)", {"c.py"}),
        ("RATE = 2", "# In percent.\nRATE = 2", set()),
    ],
)
def test_an_unchanged_patch_is_read_again_if_it_names_what_was_edited(repo, model, old, new, again):
    shop(repo, {"fees.py": FEES, **ALONE}, CALLERS)
    review(repo)
    repo.commit({"fees.py": FEES.replace(old, new)})
    model.seen = []
    review(repo)
    assert {path for each in model.seen for path, _, _ in each.lines} == {"fees.py", *again}


def test_an_unchanged_patch_is_read_again_if_its_function_was_edited(repo, model):
    body = "def pay():\n    check()\n" + "".join(f"    step_{number}()\n" for number in range(30))
    shop(repo, {"pay.py": body, **ALONE}, {"pay.py": f"{body}    send()\n"})
    review(repo)
    repo.commit({"pay.py": body.replace("    check()\n", "") + "    send()\n"})
    assert seat(review(repo), "general")["carried"] == 0
