import hashlib
import os
import random
import shlex
import sys

import pytest

from lesson_files import CONFIG, FILE, lesson, refused
from repos import Repo
from review_loop.core.change import compare
from review_loop.core.change.diff import find_hunks

BODY = "".join(f"value_{number} = compute({number})\n" for number in range(20))
FLOOR = 'floor:\n  - {paths: ["vault/**"], level: high}\n'
NAMES = [
    "with space.py",
    "café.py",
    "請求.py",
    'say "hi".py',
    "tab\t.py",
    "new\nline.py",
    "-rf.py",
    "[id]/p.tsx",
    "a b/c.py",
]
posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names, links or run bits")


def summary(route):
    return {each["path"]: (each["status"], each["old_path"], each["added"], each["removed"]) for each in route["files"]}


@pytest.fixture
def work(repo):
    repo.commit({"vault/keys.py": BODY, "notes.txt": "one\ntwo\n", ".gitignore": "*.log\n", CONFIG: FLOOR})
    repo.branch()
    return repo


def test_on_disk_takes_commits_staged_unstaged_and_untracked(work):
    work.commit({"committed.txt": "a\n"})
    work.write({"staged.txt": "b\n"})
    work.git("add", "staged.txt")
    work.write({"notes.txt": "one\n2\n", "untracked.txt": "c\n", "ignored.log": "d\n", "intended.txt": "e\n"})
    work.git("add", "-N", "intended.txt")
    assert list(summary(work.route())) == ["committed.txt", "intended.txt", "notes.txt", "staged.txt", "untracked.txt"]
    assert list(summary(work.route("--head", "HEAD"))) == ["committed.txt"]


def test_route_and_check_write_nothing(work):
    work.write({"notes.txt": "changed\n", "new.py": "x = 1\n"})
    os.utime(work.path / "vault/keys.py", (1, 1))

    def state():
        return {file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes()) for file in work.path.rglob("*")}

    before = state()
    assert list(summary(work.route())) == ["new.py", "notes.txt"]
    assert work.run("lessons", "check", "--changed").code == 0
    assert state() == before


def test_the_base_is_the_merge_base(work):
    work.commit({"mine.txt": "a\n"})
    work.git("switch", "-q", "main")
    work.commit({"theirs.txt": "b\n"})
    assert list(summary(work.route("--head", "feature"))) == ["mine.txt"]


def test_a_stacked_branch_is_compared_with_its_parent_and_judged_by_the_protected_branch(work):
    work.commit({CONFIG: "floor: []\n"})
    work.branch("child")
    work.commit({"vault/new.txt": "a\n"})
    route = work.route("--base", "feature")
    assert (list(summary(route)), route["floor"], route["policy"]["ref"]) == (["vault/new.txt"], "high", "main")


@pytest.mark.parametrize("committed", [True, False])
def test_a_file_moved_out_of_the_floor_and_edited_is_a_rename_and_keeps_its_floor(work, committed):
    work.write({"vault/keys.py": None, "misc/other.py": BODY.replace("(7)", "(8)")})
    if committed:
        work.commit()
    route = work.route()
    assert summary(route) == {"misc/other.py": ("renamed", "vault/keys.py", 1, 1)}
    assert route["files"][0]["floor"] == "high"


def test_copies_deletions_and_binaries(work):
    work.commit({"misc/copy.py": BODY, "notes.txt": None, "logo.png": b"\x89PNG\0\1"})
    route = work.route()
    assert summary(route) == {
        "logo.png": ("added", None, 0, 0),
        "misc/copy.py": ("copied", "vault/keys.py", 20, 0),
        "notes.txt": ("deleted", None, 0, 2),
    }
    assert route["files"][0]["form"] == "binary"


@posix
def test_modes_and_links_are_changes_and_a_link_is_never_followed(work, tmp_path):
    (tmp_path / "outside").write_text("one\ntwo\nthree\n")
    (work.path / "link").symlink_to(tmp_path / "outside")
    (work.path / "vault/keys.py").chmod(0o755)
    route = work.route()
    assert summary(route) == {"link": ("added", None, 1, 0), "vault/keys.py": ("modified", None, 0, 0)}
    assert (route["files"][0]["form"], route["level"]) == ("symlink", "high")


def test_a_submodule_pointer_alone_is_routed(work):
    for digit, branch in (("1", "parent"), ("2", "child")):
        work.branch(branch)
        work.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        work.git("commit", "-qm", "Point")
    work.git("config", "diff.ignoreSubmodules", "all")
    route = work.route("--base", "parent", "--head", "child")
    assert [(each["path"], each["form"]) for each in route["files"]] == [("lib", "submodule")]
    assert route["level"] != "low"


@posix
@pytest.mark.parametrize("committed", [True, False])
def test_any_file_name(work, committed):
    names = [f"vault/{name}" for name in NAMES] + ["-top", os.fsdecode(b"vault/latin\xe9.py")][
        : 1 + (sys.platform == "linux")
    ]
    work.write({name: f"x = {number}\n" for number, name in enumerate(names)})
    if committed:
        work.commit()
    files = work.route()["files"]
    assert sorted(each["path"] for each in files) == sorted(names)
    assert {each["floor"] for each in files if each["path"] != "-top"} == {"high"}


def test_content_that_looks_like_a_diff_or_a_line_break_keeps_its_line_numbers(repo):
    old = "-- a/x\n@@ -1 +1 @@\nform\ffeed\nsep\u2028arator\nlone\rreturn\nlast"
    repo.commit({"fix.patch": old})
    repo.write({"fix.patch": old.replace("-- a/x\n", "") + " word"})
    (file,) = repo.change().files
    assert (list(file.removed()), list(file.added())) == ([(1, "-- a/x"), (6, "last")], [(5, "last word")])


SETTINGS = {
    "diff.noprefix": "true",
    "diff.mnemonicPrefix": "true",
    "diff.external": "false",
    "diff.relative": "true",
    "diff.algorithm": "patience",
    "diff.renames": "false",
    "diff.orderFile": "missing",
    "color.ui": "always",
    "color.grep": "always",
    "core.quotePath": "true",
    "core.autocrlf": "true",
    "core.abbrev": "4",
    "core.bigFileThreshold": "1",
    "grep.patternType": "perl",
    "status.showUntrackedFiles": "no",
}


def test_git_settings_and_the_folder_change_nothing(work):
    work.commit({"vault/keys.py": None, "misc/café.py": BODY + "more = 1\n"})
    work.write({"notes.txt": "one\n", "new.txt": "a\r\n"})
    plain = work.route()
    for name, value in SETTINGS.items():
        work.git("config", name, value)
    assert work.run("route", "--format", "json", folder="misc").json("route") == plain


@posix
def test_no_filter_driver_monitor_or_hook_runs(work, tmp_path):
    marker = tmp_path / "ran"
    program = f"touch {shlex.quote(str(marker))}; cat"
    work.commit({".gitattributes": "* filter=it's=odd diff=odd\n", "vault/keys.py": BODY.replace("(7)", "(9)")})
    for name in (
        "filter.it's=odd.clean",
        "filter.it's=odd.smudge",
        "diff.odd.textconv",
        "diff.odd.command",
        "core.fsmonitor",
    ):
        work.git("config", name, program)
    work.git("config", "filter.it's=odd.required", "true")
    work.write({"notes.txt": "one\r\ntwo\r\n", "vault/keys.py": BODY.replace("(7)", "(8)")})
    os.utime(work.path / ".git/index", (1, 1))  # Makes git compare content, not only sizes and times.
    assert {each["path"]: each["form"] for each in work.route()["files"]}["vault/keys.py"] == "unread"
    assert not marker.exists()
    work.git("diff", check=False)
    assert marker.exists()


@pytest.mark.parametrize("attribute", ["-diff", "binary", "linguist-generated"])
def test_the_changes_own_attributes_hide_nothing(work, attribute):
    work.commit({".gitattributes": f"*.sql {attribute}\n", "db/x.sql": "DROP TABLE orders;\n"})
    route = work.route()
    assert (route["level"], route["change"]["size"]) == ("high", 2)


def test_the_protected_branchs_attributes_take_generated_files_out_of_the_size(repo):
    repo.commit({"web/.gitattributes": "*.js linguist-generated\nhand.js -linguist-generated\n"})
    repo.write({"web/out/made.js": "a();\nb();\n", "web/hand.js": "c();\n", "top.js": "d();\n"})
    assert repo.route()["change"]["size"] == 2


def test_a_nul_byte_does_not_hide_source_code(work):
    work.write({"db/x.sql": "-- \0\nDROP TABLE orders;\n"})
    assert work.route()["level"] == "high"


def test_an_untouched_crlf_checkout_shows_no_change(work, tmp_path):
    clone = work.clone(tmp_path / "windows", "-b", "main", "-c", "core.autocrlf=true")
    assert clone.read("notes.txt") == "one\r\ntwo\r\n"
    os.utime(clone.path / "notes.txt", (1, 1))
    assert clone.route("--policy-ref", "origin/main")["empty"]
    clone.write({"notes.txt": "one\r\n2\r\n"})
    assert summary(clone.route("--policy-ref", "origin/main")) == {"notes.txt": ("modified", None, 1, 1)}


def test_new_line_ends_that_git_would_store_are_a_change(work):
    work.write({"notes.txt": "one\r\ntwo\r\n"})
    assert summary(work.route()) == {"notes.txt": ("modified", None, 0, 0)}


def test_a_file_held_by_lfs_is_not_a_change(repo):
    data = b"\0large"
    digest = hashlib.sha256(data).hexdigest()
    repo.commit({"a.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 6\n"})
    repo.write({"a.bin": data})
    assert repo.route()["empty"]


def test_a_file_that_only_leaves_the_index_is_not_deleted(work):
    work.git("rm", "-q", "--cached", "notes.txt")
    assert work.route()["empty"]


def test_files_outside_a_sparse_checkout_are_not_deleted(work):
    work.git("sparse-checkout", "set", "other")
    assert not (work.path / "vault").exists()
    assert work.route()["empty"]


def test_a_linked_worktree_with_a_detached_head(work, tmp_path):
    work.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"), "main")
    linked = Repo(tmp_path / "linked")
    linked.commit({"vault/new.txt": "a\n"})
    assert linked.route()["floor"] == "high"
    assert work.route()["empty"]


def test_a_sha256_repository(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q", "-b", "main", "--object-format=sha256", "new")
    repo = Repo(tmp_path / "new")
    repo.commit({"a.txt": "a\n", "b.txt": "b\n"})
    repo.write({"a.txt": "a\n", "b.txt": "c\n"})
    assert list(summary(repo.route())) == ["b.txt"]


def test_a_shallow_clone_with_no_merge_base_is_an_error(work, tmp_path):
    work.commit({"a.txt": "a\n"})
    clone = work.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    refused(clone.run("route", "--policy-ref", "origin/main"), "shallow", "git fetch --unshallow")
    clone.git("fetch", "-q", "--unshallow")
    assert list(summary(clone.route("--policy-ref", "origin/main"))) == ["a.txt"]


@pytest.fixture
def partial(work, tmp_path):
    work.commit({"vault/keys.py": BODY + "more = 1\n"})
    work.git("switch", "-q", "main")
    work.git("config", "uploadpack.allowFilter", "true")
    return work.clone(tmp_path / "partial", "--filter=blob:none")


def test_a_partial_clone_fetches_what_it_lacks(partial):
    assert summary(partial.route("--head", "origin/feature")) == {"vault/keys.py": ("modified", None, 1, 0)}


def test_a_partial_clone_offline_keeps_the_floor_and_says_what_it_could_not_read(partial, tmp_path):
    partial.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    route = partial.route("--head", "origin/feature")
    assert (route["level"], route["files"][0]["form"]) == ("high", "unread")
    assert any("not inspected" in reason["text"].lower() for reason in route["reasons"])


def test_rules_that_a_partial_clone_cannot_fetch_are_never_taken_for_no_rules(work, partial, tmp_path):
    work.commit({FILE: lesson()})
    partial.git("fetch", "-q")
    partial.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    refused(partial.run("route"), FILE, code=3)


@pytest.mark.parametrize("content", ["x = 1\n" * 40_001, "x" * 2_000_001], ids=["lines", "bytes"])
def test_a_file_too_large_to_inspect_still_counts_for_the_floor(work, content):
    work.write({"vault/huge.py": content})
    route = work.route()
    assert route["floor"] == "high"
    assert any("not inspected" in reason["text"].lower() for reason in route["reasons"])


def test_a_change_of_too_many_files_is_refused(work, monkeypatch):
    monkeypatch.setattr(compare, "MOST_FILES", 2)
    work.write({f"{number}.txt": "a\n" for number in range(3)})
    refused(work.run("route"), "3 files", "the limit is 2")


def test_an_empty_change_says_so_and_suggests_what_to_compare(work):
    result = work.run("route")
    assert (result.code, work.route()["empty"]) == (0, True)
    assert result.out.startswith("Nothing was compared")
    assert "--base HEAD~1" in result.out


def test_bad_input(work, tmp_path):
    refused(Repo(tmp_path).run("route"), "not in a git repository")
    refused(Repo.init(tmp_path / "new").run("route"), "no commits")
    refused(work.run("route", "--base", "mian"), "'mian'", "did you mean main?")
    refused(work.run("route", "--base", "main..feature"), "--base main --head feature")
    for name in ("--output=x", "", "a\nb", "HEAD@{upstream}", "HEAD:notes.txt"):
        refused(work.run("route", f"--head={name}"), "--head")
    work.git("switch", "-q", "--orphan", "apart")
    refused(work.run("route"), "no commits")
    work.commit()
    refused(work.run("route"), "share no history")


def test_hunks_turn_the_old_lines_into_the_new_ones():
    chance = random.Random(1)
    for _ in range(500):
        old, new = (chance.choices("abcd ", k=chance.randrange(12)) for _ in range(2))
        rebuilt = list(old)
        for hunk in reversed(find_hunks(old, new)):
            assert hunk.old or hunk.new
            rebuilt[hunk.old.start - 1 : hunk.old.stop - 1] = new[hunk.new.start - 1 : hunk.new.stop - 1]
        assert rebuilt == new


def test_in_the_middle_of_a_merge_the_bases_own_work_is_no_part_of_the_change(repo):
    repo.commit({"a.txt": "a\n"})
    repo.branch()
    repo.commit({"mine.txt": "b\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"auth/theirs.py": "c = 1\n"})
    repo.git("switch", "-q", "feature")
    repo.git("merge", "--no-commit", "main")
    assert [each["path"] for each in repo.route()["files"]] == ["mine.txt"]
