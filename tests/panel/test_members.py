"""Who is on the panel."""

import json

import pytest
import yaml

from lesson_files import CONFIG, refused
from panel.scripts import (
    ORDERS,
    level,
    review,
    shop,
)
from repos import PROJECT
from review_loop.core.levels import Level
from review_loop.core.policy.config import ReviewConfig
from review_loop.panel.members import ROLES, PanelOptions, choose_members

SMALL = {"shop/orders.py": ORDERS + "# A note.\n"}


def members(document):
    return [(each["name"], each["backend"], each["model"], each["effort"]) for each in document["seats"]]


def test_each_role_is_an_agent_that_the_config_can_name():
    schema = json.loads((PROJECT / "schemas/config.schema.json").read_bytes())
    assert schema["properties"]["review"]["properties"]["panel"]["properties"]["low"]["items"]["else"]["enum"] == list(
        ROLES
    )
    for role in (*ROLES, "validator"):
        fields = yaml.safe_load((PROJECT / f"agents/{role}.md").read_text(encoding="utf-8").split("---\n")[1])
        assert (fields["name"], list(fields)) == (role, ["name", "description", "tools"])


@pytest.mark.parametrize(
    ("floor", "roles"),
    [
        ("low", "general"),
        ("medium", "correctness security general tests"),
        ("high", "correctness security general performance tests guidelines style"),
    ],
)
def test_the_route_picks_the_panel(repo, model, floor, roles):
    shop(repo, level(floor), SMALL)
    done = review(repo)
    assert ([each["name"] for each in done["seats"]], done["verdict"]) == (roles.split(), "clean")
    assert sorted(each.role for each in model.seen) == sorted(roles.split())
    assert floor != "low" or "haiku" in done["seats"][0]["model"]
    assert done["route"] == {key: value for key, value in repo.route().items() if key != "schema_version"}


def test_the_protected_config_sets_the_members_and_flags_go_before_it(repo, model):
    model.use("openai")
    rules = (
        "backend: anthropic, models: {anthropic: {large: big}},"
        " panel: {high: [{role: Security, instances: 2, effort: max},"
        " {role: style, model: mine}, {role: tests, backend: openai, model: theirs}]}"
    )
    shop(repo, level("high", rules), level("low", "panel: {high: [general]}"))
    assert members(review(repo)) == [
        ("security", "anthropic", "big", "max"),
        ("security-2", "anthropic", "big", "max"),
        ("style", "anthropic", "mine", None),
        ("tests", "openai", "theirs", None),
    ]
    assert [x[2:] for x in members(review(repo, "--model", "m", "--effort", "low"))] == [("m", "low")] * 3 + [
        ("theirs", "low")
    ]
    assert [x[2] for x in members(review(repo, "--backend", "openai"))] == ["gpt-6-luna"] * 3 + ["theirs"]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("review: {panel: {low: [securty]}}", "did you mean `security`"),
        ("review: {panel: {low: []}}", "`low` cannot be empty"),
        ("review: {panel: {low: [{role: style, instance: 2}]}}", "did you mean `instances`"),
        ("review: {budget: $2}", "must be a number"),
        ("review: {budget: .nan}", "holds .nan"),
        ("review: {prices: {m: {input: 1}}}", "has no `output`"),
        ("built_in_floor: 3", "must be true or false"),
    ],
)
def test_a_broken_config_is_named(repo, config, said):
    refused(shop(repo, {CONFIG: config}).run("review"), said)


def test_a_members_signature_is_as_earlier_releases_stored_it(tmp_path):
    """Otherwise every branch would be read again in full after an upgrade."""
    for name in ("general", "reviewer-method", "reviewer-answer"):
        (tmp_path / f"{name}.md").write_text(f"The {name} part.\n")
    general, *_ = choose_members(Level.LOW, PanelOptions("claude", "a-model", prompts=tmp_path), ReviewConfig())
    assert general.signature == "0c0a8b052e2be55ee3bb1cf24a2c2405e6a2e5bdd3148acf75f0a2a3a2383000"
