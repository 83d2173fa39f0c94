"""The bot's summary is never cleaner than its review."""

import pytest

from lesson_files import CONFIG
from panel.scripts import FAULTY, INJECTION, finding, outcome, panel
from panel.test_what_servers_get import refuse_tools
from panel.wires import Break

CHANGE = {"shop/orders.py": FAULTY}
NOWHERE = finding(3, "launch(missiles)", "Launches without asking", path="no/such.py")


def in_view(bot):
    return bot.summary().partition("<details>")[0]


@pytest.mark.parametrize("mode", ["post", "suggest"])
def test_a_dropped_blocker_and_a_reviewer_with_no_tools_are_in_view(bot, model, mode):
    model.use("openai")
    refuse_tools(model)
    model.brain = panel(general=[NOWHERE])
    bot.propose(CHANGE, {CONFIG: f"github: {{mode: {mode}}}\n"})
    bot.handle()
    assert "found nothing" not in bot.summary()
    assert "**Blocker, dropped without a check** no/such.py:3: Launches without asking" in in_view(bot)
    assert "Had no tools, so could look nothing up: correctness, security, general, tests." in in_view(bot)


def test_an_unchecked_blocker_is_in_view(bot, model):
    model.brain = panel(general=[INJECTION], validator=Break("denied"))
    bot.propose(CHANGE)
    bot.handle()
    assert f"**Blocker, not checked yet** shop/orders.py:2: {INJECTION['title']}" in in_view(bot)


@pytest.mark.parametrize(
    ("said", "checked"), [(INJECTION, "confirmed"), (NOWHERE, "confirmed"), (INJECTION, "rejected")]
)
def test_after_a_rebase_only_a_validator_can_clear_a_blocker(bot, model, said, checked):
    model.brain = panel(general=[said])
    bot.propose(CHANGE)
    bot.handle()
    model.brain = panel(validator=outcome(checked))
    bot.rebase({"other.txt": "x\n"})
    bot.handle(action="synchronize")
    assert len(model.of("general")) == 2
    assert (said["title"] in in_view(bot), "found nothing" in in_view(bot)) == (
        checked != "rejected",
        checked == "rejected",
    )
