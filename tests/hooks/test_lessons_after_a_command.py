"""After a shell command has edited covered code, the agent is shown the lesson, and is blamed for nothing else."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hook_calls import edit, event, in_full, read
from host_hooks import around_command, baseline
from host_hooks.around_command import after_command, before_command
from host_hooks.prefilter import command_may_matter
from lesson_files import FILE, PATH, STATEMENT, lesson, teach
from repos import PROJECT, Repo
from review_loop.install.edit_hook import reply
from review_loop.install.edit_hook.command_edits import _lines_by_hash, _rebuild, _replay
from review_loop.install.edit_hook.file_hashes import hash_lines
from reviews import PYTEST, Review

pytestmark = [
    pytest.mark.usefixtures("hook_cache"),
    pytest.mark.skipif(sys.platform != "linux", reason="the commands are those of GNU sed and a POSIX shell"),
]
REVERSE = f"sed -i s/=ROUND_HALF_EVEN/=ROUND_HALF_UP/ {PATH}"
ELSEWHERE = f"sed -i s/statement.close/statement.shut/ {PATH}"
JOBS = "def run(order):\n    order.pay()\n    order.ship()\n    order.bill()\n    return order\n"
SAVE = "sed -i 's/order.pay()/order.save()/' jobs.py"
HARMLESS = "echo 'LIMIT = 1' >> jobs.py"
COMMIT = "git add -A && git commit -qm Work"
# `theirs` breaks both lessons, and `fork` has another edit of the first one's line.
BRANCHES = f"""git checkout -qb theirs && {REVERSE} && {SAVE} && {COMMIT} && git checkout -qb fork main &&
sed -i s/=ROUND_HALF_EVEN/=ROUND_DOWN/ {PATH} && {COMMIT} && git checkout -qb work main"""


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("template") / "repo")
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.com")
    teach(repo, files={"jobs.py": JOBS, ".gitignore": "build/\n"})
    trigger = lesson(2, "Name the fields", scope="`**/*.py`", kind="incident", when="`$X.save()`")
    repo.commit({FILE: repo.read(FILE) + trigger})
    shell(repo.path, BRANCHES)
    return repo.path


@pytest.fixture
def work(template, tmp_path):
    return Repo(shutil.copytree(template, tmp_path / "my r\xe9po"))


def shell(folder, command):
    done = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def run(folder, command, **who):
    """What the agent is told after the command."""
    call = event(folder, "Bash", command=command, **who)
    before_command(call)
    shell(folder, command)
    stops, text = read(after_command(call))
    assert not stops
    return text


def files_under(folder):
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("earlier", "command", "shown"),
    [
        ("", REVERSE, [1]),
        ("", "mkdir app && echo 'user.save()' > 'app/new caf\xe9.py'", [2]),
        ("", f"git mv {PATH} totals.py", [1]),
        ("", "rm -r ledger", [1]),
        ("", "git diff work theirs | git apply", [1, 2]),
        ("", f"git checkout -qb topic && {SAVE} && {COMMIT} && git checkout -q work", [2]),
        ("", f"git pull -q . theirs && {ELSEWHERE} && {HARMLESS}", [1]),
        ("git checkout -q theirs", "git revert --no-edit HEAD", [1]),
        (f"{REVERSE} && {HARMLESS}", SAVE, [2]),
        (SAVE, f"{ELSEWHERE} && {COMMIT}", [1]),
        (REVERSE, f"sed -i s/=ROUND_HALF_UP/=ROUND_DOWN/ {PATH}", [1]),
        ("echo 'a.save()\nb.store()' > new.py", "sed -i s/b.store/b.save/ new.py", [2]),
        ("printf 'a = 1' > new.py", "printf '\\nb.save()\\n' >> new.py", [2]),
        # Earlier work.
        ("echo 'def a():\n    b.save()\n    c()' > new.py", "sed -i 's/def a/def d/; s/c()/e()/' new.py", []),
        (f"{SAVE} && sed -i 's/$/\\r/' jobs.py", HARMLESS, []),
        (SAVE, "git mv jobs.py tasks.py", []),
        (REVERSE, f"touch {PATH}", []),
        (SAVE, HARMLESS, []),
        (f"{REVERSE} && {SAVE}", COMMIT, []),
        (f"{SAVE} && mv jobs.py tasks.py", "mv tasks.py chores.py", []),
        ("mkdir build && echo 'a.save()' > build/old.py && sleep 0.02", "rm .gitignore", []),
        (f"{REVERSE} && git add -A && {ELSEWHERE}", f"git checkout -- {PATH}", []),
        (f"{REVERSE} && {COMMIT}", "git reset -q HEAD~", []),
        # Git's work.
        ("", "git checkout -q theirs", []),
        (HARMLESS, "git pull -q --rebase --autostash . theirs", []),
        ("git checkout -q fork", "! git pull -q --no-rebase . theirs", []),
        ("", "git merge -q --squash theirs", []),
        (REVERSE, "git stash -q", []),
        (f"{ELSEWHERE} && echo 'a.save()' > new.py && git stash -qu && git pull -q . theirs", "git stash pop", []),
        (ELSEWHERE, "git stash -q && git pull -q . theirs && git stash pop", []),
        # Layout.
        ("", f'sed -i "s/\\"total due\\"/\'total due\'/; s/(CENT, /(\\n        CENT, /; s/$/\\r/" {PATH}', []),
        (SAVE, "sed -i 's/save()/save(\\n    )/' jobs.py", []),
        ("", f"touch {PATH} && chmod +x {PATH}", []),
    ],
)
def test_only_the_commands_own_edits_are_shown(work, earlier, command, shown):
    shell(work.path, earlier)
    assert sorted(in_full(run(work.path, command))) == shown


def test_once_and_not_after_the_edit_hook_has_shown_it(work):
    assert f"{PATH}:12-14. This edit changes them." in run(work.path, REVERSE)
    assert "At jobs.py:2, the change adds `$X.save()`." in run(work.path, SAVE)
    assert run(work.path, f"{ELSEWHERE} && echo 'a.save()' >> jobs.py") == ""
    assert edit(work, "Write", "s2", file_path="ledger/new.py", content="a = 1\n")[0]
    assert run(work.path, "echo 'a = 1' > ledger/new.py", session="s2") == ""


def test_with_no_time_for_every_file_evidence_comes_first_and_the_rest_is_counted(work, monkeypatch):
    monkeypatch.setattr(reply, "_SECONDS", 0)
    text = run(work.path, f"{REVERSE} && for n in $(seq 99); do echo a$n > a$n.txt; done")
    assert (in_full(text), "no time to check 60 edited files" in text) == ([1], True)


def test_a_working_tree_that_the_command_names_is_watched(work):
    assert in_full(run(work.path.parent, f"cd '{work.path}' && {REVERSE}")) == [1]


@pytest.mark.parametrize("reason", ["off", "blind review", "junior"])
def test_it_is_silent_when_the_edit_hook_is(repo, reason):
    teach(repo, files=PYTEST)
    assert run(repo.path, "true") == ""
    repo.write({PATH: STATEMENT + "a = 1\n"})
    if reason == "off":
        repo.git("config", "review-loop.lessonsBeforeEdit", "no")
    elif reason == "junior":
        assert repo.run("apprentice", "start").code == 0
    else:
        Review(repo, "Shipping is free.")
    assert run(repo.path, f"{REVERSE} && git mv {PATH} ledger/totals.py") == ""


def test_it_writes_nothing_in_the_repository_runs_none_of_its_programs_and_keeps_no_copy(work, tmp_path, hook_cache):
    ran = tmp_path / "ran"
    for setting in ("core.fsmonitor", "filter.a=b.clean", "filter.c.process", "diff.c.textconv"):
        work.git("config", setting, f"touch '{ran}'; false")
    work.git("config", "filter.c.required", "true")
    work.write({".gitattributes": "*.md filter=a=b\njobs.py filter=c diff=c\n", ".env": "KEY=not-for-copying\n"})
    work.write({"new.py": "not_for_copying = 1\n"})
    call, untouched = event(work.path, "Bash", command=REVERSE), files_under(work.path)
    before_command(call)
    assert files_under(work.path) == untouched
    kept = b"".join(data for _, data in files_under(hook_cache).values())
    assert (b"new.py" in kept, b"copying" in kept, hash_lines(b"KEY=not-for-copying")[0].encode() in kept) == (1, 0, 0)
    shell(work.path, f"{REVERSE} && {SAVE} && touch .git/index.lock")
    untouched = files_under(work.path)
    assert in_full(read(after_command(call))[1]) == [1]
    assert (files_under(work.path), ran.exists(), files_under(hook_cache / "baselines")) == (untouched, False, {})


def test_with_no_hook_before_the_command_only_files_that_changed_while_it_ran_count(work, monkeypatch):
    monkeypatch.setattr(around_command, "_SECONDS_TO_START", 0)
    monkeypatch.setattr(baseline.time, "time_ns", lambda: (work.path / "mark").stat().st_ctime_ns)
    shell(work.path, f"{SAVE} && sleep 0.02 && touch mark && rm -r ledger")
    call = json.loads(event(work.path, "Bash", command="./script")) | {"duration_ms": 0}
    assert in_full(read(after_command(json.dumps(call)))[1]) == [1]


@pytest.mark.parametrize("is_announced", [True, False])
def test_as_a_host_runs_it_for_a_first_command_that_fails(work, set_up, is_announced):
    def hook(script, name):
        call = json.loads(event(work.path, "Bash", command=f"{REVERSE}; false"))
        given = json.dumps(call | {"hook_event_name": name, "tool_use_id": "call_1"})
        command = [sys.executable, "-I", "-S", "-B", PROJECT / "hooks" / script]
        return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout

    if is_announced:
        shell(work.path, SAVE)
        assert hook("before_tool.py", "PreToolUse") == ""
    shell(work.path, REVERSE)
    output = json.loads(hook("after_tool.py", "PostToolUseFailure"))["hookSpecificOutput"]
    assert (output["hookEventName"], in_full(output["additionalContext"])) == ("PostToolUseFailure", [1])


def test_without_lessons_no_command_is_watched_until_one_is_merged(repo, hook_cache):
    repo.commit({PATH: STATEMENT})
    call = event(repo.path, "Bash", command=REVERSE)
    before_command(call)
    assert (command_may_matter(call, str(repo.path)), (hook_cache / "baselines").exists()) == (False, False)
    repo.commit({FILE: lesson()})
    assert (command_may_matter(call, str(repo.path)), in_full(run(repo.path, REVERSE))) == (True, [1])


def test_only_a_command_that_plainly_reads_is_not_watched(template):
    def is_watched(command):
        return command_may_matter(event(template, "Bash", command=command), str(template))

    readers = "ls -la", 'cd a && grep -rn "a b" . 2>/dev/null | head', "git diff main", "sed -n '1,20p' a.py"
    others = "cat a > b", "ls\nrm a", 'echo "a" | tee b', "ls $(rm a)", "git apply a", "sed -n 1p -i a", "./ls", "make"
    assert ([*filter(is_watched, readers)], tuple(filter(is_watched, others))) == ([], others)


def test_a_text_is_rebuilt_from_its_hashes_but_for_the_uncommitted_lines_that_are_lost():
    chance = random.Random(1)
    for _ in range(200):
        committed = [b"%d\n" % number for number in range(8)]
        own = [b"own %d\r\n" % number for number in range(4)]
        old, lost = chance.sample(committed + own, chance.randrange(12)), chance.sample(own, chance.randrange(3))
        known = _lines_by_hash(b"".join({*committed, *own}.difference(lost)))
        rebuilt = _rebuild(hash_lines(b"".join(old)), known, hash_lines(b"".join(committed))).splitlines(True)
        remaining = iter(rebuilt)
        assert all(line in remaining for line in old if line not in lost)
        assert set(rebuilt) - set(old) <= (set(committed) if set(lost) & set(old) else set())


def test_replaying_an_edit_keeps_both_sides_of_separate_edits():
    chance = random.Random(1)
    for _ in range(200):
        old = [b"%d\n" % number for number in range(12)]
        first, second = (
            {at: chance.choice([b"", b"%d new\n" % at, b"%d\n%d more\n" % (at, at)]) for at in chance.sample(places, 2)}
            for places in (range(0, 12, 4), range(2, 12, 4))
        )
        ours, theirs, both = (
            b"".join(edits.get(at, line) for at, line in enumerate(old)) for edits in (first, second, first | second)
        )
        assert _replay(b"".join(old), ours, onto=theirs) == both
