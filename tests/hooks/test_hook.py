"""The hook, given calls in the form that both hosts use."""

import json
import os
import random
import subprocess
import sys
import time

import pytest

from host_hooks.tool_call import respond_to_call
from repos import PROJECT, Repo
from reviews import PYTEST, Review, hook

CHECK = "def test_r1_free():\n    assert 1\n"
(ENTRY,) = json.loads((PROJECT / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]


def start(repo):
    repo.write({**PYTEST, "shop/cost.py": "a = 1\n", "shop/cart.py": "b = 1\n", "docs/guide.md": "Hello\n"})
    repo.git("add", "-A")
    repo.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Work")
    repo.write({"shop/cost.py": "a = 2\n", "tests/test cost.py": "a = 2\n"})
    return Review(repo, "Shipping is free.")


@pytest.fixture
def review(repo):
    return start(repo)


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """The answer to a command line before the seal, without a process for each."""
    repo = Repo.init(tmp_path_factory.mktemp("hook") / "my repo")
    start(repo)
    (repo.path / "link.py").symlink_to("shop/cost.py")

    def ask(line):
        call = {
            "cwd": str(repo.path),
            "tool_name": "Bash",
            "tool_input": {"command": line.replace("ROOT", str(repo.path))},
        }
        return respond_to_call(json.dumps(call), [repo.path / ".review-loop/spec/guard.json"])

    return ask


READS = [
    "cat shop/cost.py",
    "sed -n '1,20p' ./shop/../shop/cost.py",
    'head "ROOT/shop/cost.py"',
    "cd shop && nl -ba cost.py | head",
    "(cd docs; ls); cat shop/cost.py",
    "cat tests/test\\ cost.py",
    "cat shop/*.py",
    "cat **/cost.py",
    "cat shop/{cart,cost}.py",
    "cat link.py",
    "tr a b < shop/cost.py",
    'echo "$(cat shop/cost.py)"',
    "for f in shop/*.py; do cat $f; done",
    "bash -lc 'cat shop/cost.py'",
    "python3 -c \"print(open('shop/cost.py').read())\"",
    "cp shop/cost.py /tmp/x",
    "grep -n a shop/cost.py",
    "grep -rn a",
    "grep -R -A 3 a shop",
    "rg a",
    "rg -g '*.py' a .",
    "find . -name '*.py' -exec cat {} +",
    "git ls-files | xargs cat",
    "cat $(git diff --name-only main)",
    "cat `git ls-files shop`",
    "for f in $(git diff --name-only main); do cat $f; done",
    "git diff",
    "git diff main...HEAD -- shop",
    "git --no-pager -C shop diff",
    "git diff --stat -p",
    "git show",
    "git show HEAD:shop/cost.py",
    "git log -p",
    "git log -3 --patch",
    "git log -L1,2:shop/cost.py",
    "git stash show -p",
    "git status -vv",
    "git blame shop/cost.py",
    "git grep a",
    "gh pr diff 12",
    'python3 "/a b/scripts/review-loop" mutate',
    "uv run pytest -x",
    "npm test",
]
HARMLESS = [
    "ls -la shop/cost.py",
    "wc -l shop/cost.py",
    "cat shop/cart.py docs/*.md",
    "cd docs && cat shop/cost.py",
    "grep -n shop/cost.py docs/guide.md",
    "grep -rn Hello docs",
    "grep -r --include=*.md Hello .",
    "rg --files",
    "find . -name '*.py'",
    "find docs -type f | xargs cat",
    "git status --short",
    "git log --oneline -5",
    "git log --pretty=short --stat",
    "git diff --name-only main",
    "git diff main -- docs",
    "git show main:shop/cart.py",
    "git -C / diff",
    "echo 'never run `pkill python` or git diff' # cat shop/cost.py",
    "review-loop spec seal --not-checkable 'R2: see shop/cost.py'",
    "command -v pkill",
    "kill 4242; ps aux | grep serve",
    "kill -9 $(cat server.pid)",
    "pgrep -f server",
]
KILLS = [
    "pkill -f pytest",
    "sudo -u me /usr/bin/killall node",
    "make || timeout 5 pkill python",
    "kill $(pgrep -f vitest)",
    "kill -9 `pidof node`",
    "ps aux | grep pytest | awk '{print $2}' | xargs -r kill -9",
    'for p in $(pgrep node); do kill "$p"; done',
    'sh -c "pkill node"',
    "taskkill /F /IM node.exe",
]


def test_before_the_seal_the_changed_code_cannot_be_shown(asked):
    documents = ["python3 - <<'E'\nprint(open('shop/cost.py').read())\nE", "sh <<E\ngit diff\nE"]
    assert [line for line in [*READS, *documents] if "not sealed yet" not in asked(line)] == []


def test_other_commands_pass(asked):
    document = "cat > notes.txt <<'E'\nit's in shop/cost.py\npkill x\nE\nls"
    assert [line for line in [*HARMLESS, document] if asked(line)] == []


def test_nothing_is_killed_by_name(asked):
    assert [line for line in KILLS if "not killed by name" not in asked(line)] == []


def test_no_command_line_makes_it_fail(asked):
    chance = random.Random(0)
    words = [*" ".join(READS + KILLS).split(), *"'\"`\\()<>|&;\n~$*[{\0", "<<", "<<E\n", "cd", "x" * 300, "-C", "--"]
    for _ in range(150):
        response = asked(" ".join(chance.choices(words, k=chance.randint(0, 8))))
        assert not response or json.loads(response)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_hosts_own_tools_are_held_until_the_seal_and_kills_until_the_end(review, repo, tmp_path):
    changed = str(repo.path / "shop/cost.py")
    refusal = hook(tmp_path, "Read", file_path=changed)
    assert all(text in refusal for text in (str(review.brief), "spec seal", "spec cancel", "60 minutes"))
    assert hook(repo.path / "shop", "Grep", pattern="a")
    assert not hook(repo.path, "Grep", pattern="a", glob="*.md")
    assert not hook(repo.path, "Read", file_path=str(review.brief))
    assert review.write(CHECK).seal()["protection"]["refused_reads"] == 2
    assert not hook(repo.path, "Read", file_path=changed)
    assert hook(repo.path, "Bash", command="pkill -f pytest")
    review.run()
    repo.run("spec", "report")
    assert not hook(repo.path, "Bash", command="pkill -f pytest")


def test_cancelling_lifts_it(review, repo):
    repo.run("spec", "cancel")
    assert not hook(repo.path, "Bash", command="git diff; pkill x")


def test_an_abandoned_review_lifts_by_itself(repo, monkeypatch):
    now = time.time()
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: now - 61 * 60)
        start(repo)
        assert (hook(repo.path, "Bash", command="git diff"), bool(hook(repo.path, "Bash", command="pkill x"))) == (
            "",
            True,
        )
        earlier.setattr(time, "time", lambda: now - 121 * 60)
        Review(repo, "Shipping is free.")
    assert not hook(repo.path, "Bash", command="pkill x")
    assert not (repo.path / ".review-loop/spec/guard.json").exists()


def test_a_guard_that_a_change_commits_is_not_obeyed(review, repo):
    repo.git("add", "--force", ".review-loop/spec/guard.json")
    assert not hook(repo.path, "Bash", command="git diff")


def test_it_follows_the_state_when_that_is_moved(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEW_LOOP_HOME", str(tmp_path / "state"))
    start(repo)
    assert hook(repo.path, "Bash", command="git diff")


@pytest.mark.parametrize(
    ("calls", "options", "held"),
    [
        ("", [], ("not_seen", "none")),
        ("", ["--by-sub-agent"], ("not_seen", "claimed")),
        ("other", [], ("not_seen", "none")),
        ("seal", ["--by-sub-agent"], ("active", "claimed")),
        ("spawn sub seal", [], ("active", "seen")),
        ("sub seal", ["--by-sub-agent"], ("active", "claimed")),
        ("fork sub seal", ["--by-sub-agent"], ("active", "none")),
        ("spawn sub self seal", ["--by-sub-agent"], ("active", "none")),
        ("spawn sub seal late", [], ("lapsed", "none")),
    ],
)
def test_the_seal_claims_no_more_protection_than_was_seen(review, repo, monkeypatch, calls, options, held):
    later = time.time() + 3601
    steps = {
        "other": lambda: hook(repo.path, "Bash", command="ls"),
        "seal": lambda: hook(repo.path, "Bash", command="review-loop spec seal"),
        "spawn": lambda: hook(repo.path, "spawn_agent", message="Go"),
        "fork": lambda: hook(repo.path, "spawn_agent", message="Go", fork_context=True),
        "sub": lambda: hook(repo.path, "Write", agent="a1", file_path=str(review.file), content=CHECK),
        "self": lambda: hook(repo.path, "Bash", command=f"echo >> '{review.file}'"),
        "late": lambda: monkeypatch.setattr(time, "time", lambda: later),
    }
    for name in calls.split():
        steps[name]()
    protection = review.write(CHECK).seal(*options)["protection"]
    assert (protection["hook"], protection["sub_agent"]) == held


@pytest.mark.parametrize(
    ("root", "stdin"), [(PROJECT, "{"), (PROJECT, '{"tool_name": "Bash"}'), (PROJECT / "gone", "{}")]
)
def test_when_it_fails_the_host_goes_on(review, repo, root, stdin):
    environment = os.environ | {"CLAUDE_PLUGIN_ROOT": str(root)}
    command = ENTRY["hooks"][0]["command"]
    done = subprocess.run(
        command, shell=True, cwd=repo.path, env=environment, input=stdin, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_with_no_review_open_it_imports_nothing_that_python_does_not(repo):
    def imported(*arguments):
        command = [sys.executable, "-I", "-X", "importtime", *arguments]
        done = subprocess.run(command, cwd=repo.path, input="{}", capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert imported("-S", "-B", PROJECT / "hooks/before_tool.py") == imported("-S", "-c", "import os")
