"""The workflows that `init` writes, and the action that they use."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from lesson_files import refused
from panel.scripts import FAULTY, INJECTION, ORDERS, panel
from repos import PROJECT

TRUSTED, SIGNAL = ".github/workflows/review-loop.yml", ".github/workflows/review-loop-signal.yml"
SCORE = ".github/workflows/review-loop-score.yml"
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text(encoding="utf-8"))


def installed(folder):
    launcher = folder / "scripts/review-loop"  # The real one would install what is already here.
    launcher.parent.mkdir(parents=True)
    launcher.write_text(f"import sys; sys.path[:0] = {sys.path!r}; from review_loop.cli import main; main()")
    return str(folder)


def run_step(step, env, folder):
    return subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env, cwd=folder, capture_output=True)


@pytest.mark.parametrize("options", [[], ["--policy-ref", "release/1"]])
def test_they_pass_actionlint_against_our_action(repo, options):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is missing")
    repo.commit({"ours/action.yml": (PROJECT / "action.yml").read_bytes(), "review-golden.json": "[]"})
    repo.git("branch", "release/1")
    assert repo.run("init", "--action", "acme/review-loop@v1", "--score", *options).err == ""
    repo.write({SCORE: repo.read(SCORE).replace("acme/review-loop@v1", "./ours")})
    written = repo.read(TRUSTED)
    assert ('policy-ref: "release/1"' in written) == bool(options)
    for text, code in [(written, 0), (written.replace("lane:", "lain:"), 1)]:
        # It checks the inputs of an action only if that is in the same repository.
        repo.write({TRUSTED: text.replace("acme/review-loop@v1", "./ours")})
        linted = subprocess.run(["actionlint", TRUSTED, SIGNAL, SCORE], cwd=repo.path, capture_output=True, text=True)
        assert linted.returncode == code, linted.stdout


def test_no_workflow_that_holds_a_token_runs_a_pull_requests_code(repo):
    repo.commit()
    repo.run("init", "--action", "acme/review-loop@v1")
    trusted, signal = (yaml.safe_load(repo.read(name)) for name in (TRUSTED, SIGNAL))
    assert not any(name.startswith(("pull_request", "merge_group")) for name in trusted[True])  # YAML reads `on` so.
    assert {step["uses"] for job in trusted["jobs"].values() for step in job["steps"]} == {"acme/review-loop@v1"}
    assert trusted[True]["workflow_run"]["workflows"] == [signal["name"]]
    assert (signal["permissions"], "secrets." in repo.read(SIGNAL)) == ({}, False)
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_action_is_named_later_without_losing_an_edit(repo, monkeypatch, tmp_path):
    monkeypatch.setattr("review_loop.install.workflows.pack_folder", tmp_path.joinpath)
    repo.commit()
    assert "init --action" in repo.run("init").err
    repo.write({TRUSTED: repo.read(TRUSTED) + "# Ours.\n"})
    refused(repo.run("init", "--action", "x@y\n  run: z"), "OWNER/REPOSITORY@COMMIT")
    assert repo.run("init", "--action", "acme/tools@abc").err == ""
    assert (repo.read(TRUSTED).count("uses: acme/tools@abc"), repo.read(TRUSTED)[-8:]) == (2, "# Ours.\n")


def test_a_copy_that_was_cloned_from_github_names_its_own_commit(repo, monkeypatch, tmp_path):
    commit = repo.commit()
    copy = repo.clone(tmp_path / "copy")
    copy.git("remote", "set-url", "origin", "git@github.com:acme/review-loop.git")
    monkeypatch.setattr("review_loop.install.workflows.pack_folder", copy.path.joinpath)
    repo.run("init")
    assert f"uses: acme/review-loop@{commit}\n" in repo.read(TRUSTED)


def test_another_forge_gets_none_unless_it_asks(repo):
    repo.commit()
    repo.git("remote", "add", "origin", "git@gitlab.example.com:acme/shop.git")
    repo.run("init")
    assert not (repo.path / ".github").exists()
    repo.run("init", "--github")
    assert 'branches: ["main"]' in repo.read(TRUSTED)


def test_the_actions_own_step_handles_an_event_with_the_empty_values_that_a_runner_gives(bot, hub, tmp_path):
    bot.propose()
    hub.comment(1, "dana", "/miss shop/notes.py:1 The limit is too low")
    (tmp_path / "event.json").write_text(json.dumps(hub.event("issue_comment", number=1)))
    step = next(each for each in ACTION["runs"]["steps"] if each.get("id") == "handle")
    env = dict.fromkeys([*step["env"], "ANTHROPIC_API_KEY", "MODEL_API_KEY", "MODEL_BASE_URL", "REVIEW_MODEL"], "") | {
        "PATH": os.environ["PATH"],
        "RUNNER_TEMP": str(tmp_path / "runner temp"),
        "LANE": "talk",
        "GITHUB_TOKEN": hub.token,
        "GITHUB_ACTION_PATH": installed(tmp_path / "action"),
        "GITHUB_API_URL": hub.api_url,
        "GITHUB_EVENT_NAME": "issue_comment",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
    }
    done = run_step(step, env, tmp_path)
    assert done.returncode == 0, done.stderr
    assert (bot.status(), "no model is set up" in bot.summary()) == (None, True)
    ledger = (tmp_path / "output").read_text().strip().removeprefix("ledger=")
    assert "1 reported miss" in hub.work.run("ledger", "import", ledger).out


def test_the_scoring_workflow_is_written_only_on_request_and_may_only_read(repo, monkeypatch, tmp_path):
    monkeypatch.setattr("review_loop.install.workflows.pack_folder", tmp_path.joinpath)
    repo.commit()
    repo.run("init")
    assert not (repo.path / SCORE).exists()
    assert "golden collect review-golden.json" in repo.run("init", "--score").err
    repo.commit()
    assert repo.run("init", "--action", "acme/review-loop@v1").err == ""
    flow, bot = (yaml.safe_load(repo.read(name)) for name in (SCORE, TRUSTED))
    checkout, install, score, keep = flow["jobs"]["score"]["steps"]
    assert (set(flow[True]), flow["jobs"]["score"]["permissions"]) == (
        {"schedule", "workflow_dispatch"},
        {"contents": "read"},
    )
    assert checkout["with"] == {"ref": "main", "fetch-depth": 0, "persist-credentials": False}
    assert (install["uses"], score["env"]) == ("acme/review-loop@v1", bot["jobs"]["talk"]["steps"][0]["env"])
    assert (keep["if"].startswith("always()"), keep["with"]["path"]) == (True, "scorecard.json")


def test_a_workflow_that_is_added_later_uses_the_bots_action(repo):
    repo.commit()
    repo.run("init", "--action", "acme/review-loop@v1")
    assert "--action" not in repo.run("init", "--score").err
    assert yaml.safe_load(repo.read(SCORE))["jobs"]["score"]["steps"][1]["uses"] == "acme/review-loop@v1"


def test_the_scoring_workflows_script_scores_and_passes_on_the_baseline_and_the_exit_code(repo, model, tmp_path):
    base = repo.commit({"shop/orders.py": ORDERS})
    head = repo.commit({"shop/orders.py": FAULTY})
    label = {"text": INJECTION["title"], "severity": "blocker", "path": "shop/orders.py", "start": 2}
    cases = [{"id": "orders", "base": base, "head": head, "labels": [label]}]
    repo.commit({"review-golden.json": json.dumps({"cases": cases})})
    repo.git("branch", "-m", "trunk")
    repo.run("init", "--score", "--no-github", "--policy-ref", "trunk")
    step = next(x for x in yaml.safe_load(repo.read(SCORE))["jobs"]["score"]["steps"] if x.get("id") == "score")
    env = (
        dict.fromkeys(step["env"], "")
        | dict(os.environ)
        | {
            "RUNNER_TEMP": str(tmp_path / "runner temp"),
            "GITHUB_ACTION_PATH": installed(tmp_path / "our action"),
            "GITHUB_PATH": str(tmp_path / "path"),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        }
    )
    assert run_step(next(x for x in ACTION["runs"]["steps"] if x.get("id") == "path"), env, repo.path).returncode == 0
    env["PATH"] = (tmp_path / "path").read_text().strip() + os.pathsep + env["PATH"]
    model.brain = panel(general=[INJECTION])
    done = run_step(step, env, repo.path)
    assert (done.returncode, json.loads(repo.read("scorecard.json"))["verdict"]) == (0, "post"), done.stderr
    assert "recall" in (tmp_path / "summary").read_text().lower()
    (repo.path / "scorecard.json").rename(repo.path / "review-scorecard.json")
    for code, said in [(1, b"dropped beyond noise"), (3, b"did not finish")]:  # A stand-in, to spare two more scores.
        (tmp_path / "runner temp/review-loop-bin/review-loop").write_text(f'#!/bin/sh\necho "$@"; exit {code}\n')
        done = run_step(step, env, repo.path)
        assert (done.returncode, said in done.stdout) == (code, True)
        assert (tmp_path / "summary").read_text().endswith("--baseline review-scorecard.json\n")
