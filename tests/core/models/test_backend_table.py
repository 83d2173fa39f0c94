"""A back end is one file and one line in the table."""

import json
import shutil

from panel.scripts import INJECTION, answer, level, outcome, shop
from repos import PROJECT
from review_loop.core.models.catalogue import CALLABLE_BACKENDS, default_backend

NEW_BACKEND = f"""
from review_loop.core.models.backend import Backend, Connection, environment_value
from review_loop.core.models.interface import Reply, TokenUsage


class Chat:
    def __init__(self, setup):
        self.setup = setup

    def send(self, texts, results, max_output):
        is_check = "# The finding" in texts[0]
        return Reply({outcome()!r} if is_check else {answer(INJECTION)!r}, usage=TokenUsage(100, 10))


class Parrot(Backend):
    default_models = {{"small": "gemma-small", "standard": "gemma-standard", "large": "gemma-large"}}

    def is_default(self):
        return bool(environment_value("PARROT_KEY"))

    def connect(self, timeout, root):
        return Connection(Chat, lambda: None)


BACKEND = Parrot()
"""


def test_one_file_and_one_line_add_a_back_end(repo, tmp_path):
    for folder in ("scripts/review_loop", "agents", "schemas"):
        shutil.copytree(PROJECT / folder, tmp_path / "copy" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    models = tmp_path / "copy/scripts/review_loop/core/models"
    (models / "backends/parrot.py").write_text(NEW_BACKEND)
    table = (models / "catalogue.py").read_text()
    (models / "catalogue.py").write_text(table.replace("BACKENDS = {\n", 'BACKENDS = {\n    "parrot": "parrot",\n'))
    shop(repo, level("low"))

    def review(*arguments, **variables):
        environment = {"PYTHONPATH": str(tmp_path / "copy/scripts"), **variables}
        done = repo.spawn("review", "--format", "json", *arguments, env=environment)
        assert done.code == 0, done.err
        return json.loads(done.out)

    for done in (review("--backend", "parrot"), review("--fresh", "--second", "parrot:gemma-9", PARROT_KEY="set")):
        assert (done["verdict"], [each["title"] for each in done["findings"]]) == (
            "changes_needed",
            [INJECTION["title"]],
        )
        assert {(each["backend"], each["family"]) for each in done["seats"]} == {("parrot", "google")}


def test_the_configs_schema_lists_the_same_back_ends():
    def lists_in(schema):
        if isinstance(schema, dict):
            if "anthropic" in schema.get("enum", ()):
                yield tuple(schema["enum"])
            yield from lists_in(list(schema.values()))
        elif isinstance(schema, list):
            yield from (found for each in schema for found in lists_in(each))

    review = json.loads((PROJECT / "schemas/config.schema.json").read_bytes())["properties"]["review"]["properties"]
    assert set(lists_in(review)) == {tuple(review["models"]["properties"])} == {CALLABLE_BACKENDS}
    assert review["second"]["pattern"].startswith(f"^({'|'.join(CALLABLE_BACKENDS)})")


def test_the_default_is_the_later_of_those_that_the_environment_selects(monkeypatch):
    assert default_backend() is None
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    assert default_backend() == "anthropic"
    monkeypatch.setenv("MODEL_API_KEY", "set")
    assert default_backend() == "openai"
