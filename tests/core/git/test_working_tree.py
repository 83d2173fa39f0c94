import hashlib
import os
import random
import shlex
import sys

import pytest

from lesson_files import CONFIG
from repos import Repo
from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import diff_rows, find_hunks
from review_loop.core.git.attributes import parse_rules, value_of
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Unreadable
from review_loop.router.load import ChangeSelection, load_change_and_policy

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the filters are shell commands")

PLAIN = "name = one\nPRIVATE first\n"
STRIP = "sed /PRIVATE/d"
MARKED = {".gitattributes": "*.cfg filter=strip\n"}
PYTHON = shlex.quote(sys.executable)
PROCESS = """\
import sys
def read():
    parts = []
    while size := int(sys.stdin.buffer.read(4) or sys.exit(), 16):
        parts.append(sys.stdin.buffer.read(size - 4))
    return b"".join(parts)
def write(*parts):
    sys.stdout.buffer.write(b"".join(b"%04x%s" % (len(part) + 4, part) for part in parts) + b"0000")
    sys.stdout.flush()
read(), write(b"git-filter-server\\n", b"version=2\\n"), read(), write(b"capability=clean\\n")
while read():
    kept = [line for line in read().splitlines(True) if b"PRIVATE" not in line]
    write(b"status=success\\n"), write(*kept), write()
"""


def files(repo, *arguments):
    return {x["path"]: (x["form"], x["added"], x["removed"]) for x in repo.route(*arguments)["files"]}


def change_of(repo):
    return load_change_and_policy(Repository(repo.path), ChangeSelection())[0]


def everything_readable(repo):
    """All the text that any reader of the change or of its snapshot can get."""
    change = change_of(repo)
    read = change.head.read_many(sorted(change.head.entries), 10**6)
    return "".join([*(file.new_text for file in change.files), *((data or b"").decode("latin-1") for data in read)])


def filtered(repo, command=STRIP, others=None, kind="clean"):
    repo.git("config", f"filter.strip.{kind}", command)
    repo.write(others or {})
    repo.commit({"a.cfg": PLAIN, **MARKED})
    repo.branch()
    assert repo.git("show", "HEAD:a.cfg") == "name = one"
    return repo


@pytest.mark.parametrize("kind", ["clean", "process"])
def test_a_filtered_file_is_read_as_the_filter_leaves_it(repo, tmp_path, kind):
    (tmp_path / "process.py").write_text(PROCESS)
    filtered(repo, STRIP if kind == "clean" else f"{PYTHON} -I -S {tmp_path / 'process.py'}", kind=kind)
    repo.write({"a.cfg": "name = one\nPRIVATE second one\n"})
    assert (repo.git("diff"), files(repo)) == ("", {})
    assert "first" not in everything_readable(repo)
    repo.write({"a.cfg": "name = two\nPRIVATE third\n", "sub dir/né.cfg": "new = 1\nPRIVATE fourth\n"})
    assert files(repo) == {"a.cfg": ("text", 1, 1), "sub dir/né.cfg": ("text", 1, 0)}
    assert change_of(repo).head.read("a.cfg", 100) == b"name = two\n"
    assert "PRIVATE" not in everything_readable(repo)


def test_a_search_does_not_find_what_the_filter_takes_out(repo):
    filtered(repo).write({"a.cfg": "name = two\nPRIVATE\n"})
    head = change_of(repo).head
    assert (head.files_mentioning(["PRIVATE"], [".cfg"]), head.files_mentioning(["two"], [".cfg"])) == ([], ["a.cfg"])


def test_a_converted_file_has_the_very_bytes_that_git_would_store(repo):
    repo.git("config", "filter.strip.clean", "tr q Q")
    for name, value in {"diff.orderFile": "missing", "diff.external": "false", "color.ui": "always"}.items():
        repo.git("config", name, value)
    repo.commit(MARKED)
    chance, pieces = (
        random.Random(1),
        [b"q", b"+", b"\n", b"\r", b"\0", b"\xff", b"@@ ", b"\\ No newline at end of file"],
    )
    written = {f"{number}.cfg": b"".join(chance.choices(pieces, k=number)) for number in range(25)}
    repo.write(written)
    assert list(change_of(repo).head.read_many(list(written), 1000)) == [
        x.replace(b"q", b"Q") for x in written.values()
    ]


def test_an_encrypted_file_is_binary_whatever_its_name(repo):
    repo.git("config", "filter.crypt.clean", r"printf '\0CRYPT\0'; tr '\040-\176' '\240-\376'")
    repo.commit({".gitattributes": "keys.py filter=crypt\n", "keys.py": "KEY = 'PRIVATE one'\n" * 5})
    repo.write({"keys.py": "KEY = 'PRIVATE three'\n" * 5})
    assert files(repo) == {"keys.py": ("binary", 0, 0)}
    assert "PRIVATE" not in everything_readable(repo)


def test_a_filter_leaves_the_repository_as_it_was(repo):
    filtered(repo).write({"a.cfg": "name = two\n", "b.cfg": PLAIN})
    before = {file: file.stat().st_mtime_ns for file in repo.path.rglob("*")}
    assert len(files(repo)) == 2
    assert {file: file.stat().st_mtime_ns for file in repo.path.rglob("*")} == before


@pytest.mark.parametrize("where", [".git/info/attributes", "../attributes"])
def test_a_filter_in_the_users_own_attributes_runs(repo, tmp_path, where):
    repo.git("config", "filter.strip.clean", STRIP)
    repo.git("config", "core.attributesFile", str(tmp_path / "attributes"))
    repo.commit({where: "[attr]private filter=strip\n*.cfg private\n", "a.cfg": PLAIN})
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n"})
    assert files(repo) == {}


def test_an_edit_to_other_attributes_does_not_stop_the_filter(repo):
    filtered(repo).write({".gitattributes": "*.cfg filter=strip\n*.png -text\n", "a.cfg": PLAIN + "PRIVATE more\n"})
    assert list(files(repo)) == [".gitattributes"]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "attributes",
    [
        {".gitattributes": None},
        {".gitattributes": "*.cfg filter=strip\na.cfg -filter\n"},
        {".gitattributes": '*.cfg filter=strip\n"\\141.cfg" filter=other\n'},
    ],
    ids=["deleted", "unset", "swapped"],
)
def test_a_change_cannot_take_a_filter_away(repo, attributes, committed):
    filtered(repo).write(attributes)
    if committed:
        repo.git("commit", "-qm", "Attributes", ".gitattributes")
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n"})
    assert files(repo)["a.cfg"] == ("unread", 0, 0)
    assert "PRIVATE" not in everything_readable(repo)


@pytest.mark.parametrize("ignored", [False, True])
def test_a_change_cannot_start_a_filter(repo, tmp_path, ignored):
    repo.commit({"sub/a.cfg": "name = one\n", ".gitignore": ".gitattributes\n" if ignored else ""})
    repo.git("config", "filter.strip.clean", f"touch {tmp_path / 'ran'}; {STRIP}")
    repo.write({"sub/.gitattributes": "*.cfg filter=strip\n", "sub/a.cfg": PLAIN})
    route = repo.route()
    assert any("which the protected branch does not give it" in each["text"] for each in route["reasons"])
    assert (route["level"] != "low", (tmp_path / "ran").exists()) == (True, False)
    assert "PRIVATE" not in everything_readable(repo)


SCRIPTS = {
    "tools/clean.sh": '. "$(dirname "$0")/lib.sh"\n',
    "tools/lib.sh": f"{STRIP}\n",
    "my tools/go on.sh": f"{STRIP}\n",
    "tools/wrap.sh": f"{PYTHON} -B -S -m tools.helper\n",
    "tools/strip.py": "import helper\n",
    "tools/helper.py": "import sys\nsys.stdout.writelines(x for x in sys.stdin if 'PRIVATE' not in x)\n",
    "tools/each.sh": 'for f in tools/clean.d/*.sh; do . "$f"; done; cat\n',
    "tools/clean.d/a.sh": f"cat() {{ {STRIP}; }}\n",
    "app.py": "x = 1\n",
}


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("sh tools/each.sh", "tools/clean.d/b.sh"),
        ("sh ROOT/tools/each.sh", "tools/clean.d/b.sh"),
        ("sh ROOT/tools/clean.sh", "tools/lib.sh"),
        ('sh "$(git rev-parse --show-toplevel)/tools/clean.sh" %f', "tools/lib.sh"),
        ("cd tools && sh ./lib.sh", "tools/lib.sh"),
        ("sh tools/wrap.sh", "re.py"),
        (f"{PYTHON} -B -S tools/strip.py", "tools/helper.py"),
        (f"{PYTHON} -B -S tools/strip.py", "tools/re.py"),
        (f"{PYTHON} -B -S -m tools.helper", "tools/helper.py"),
    ],
)
def test_a_script_in_the_working_tree_runs_only_as_the_protected_branch_has_it(repo, tmp_path, command, program):
    filtered(repo, command.replace("ROOT", str(repo.path)), SCRIPTS)
    ran = tmp_path / "ran"
    code = f"open('{ran}', 'w')\n" if program.endswith(".py") else f"touch {ran}; cat\n"
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n", program: code})
    assert (list(files(repo)), ran.exists()) == ([program], False)


def test_a_change_cannot_bring_a_script_by_having_git_ignore_it(repo, tmp_path):
    filtered(repo, "sh tools/each.sh", SCRIPTS).write({"a.cfg": PLAIN + "PRIVATE more\n", ".gitignore": "b.sh\n"})
    repo.write({"tools/clean.d/b.sh": f"touch {tmp_path / 'ran'}\n"})
    assert (list(files(repo)), (tmp_path / "ran").exists()) == ([".gitignore"], False)


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("sh 'my tools/go on.sh'", "my tools/go on.sh"),
        ("sh ../link", "tools/clean.d/b.sh"),
        ("sh ../wrapper", "tools/clean.d/b.sh"),
        ("sh ~/repo/tools/each.sh", "tools/clean.d/b.sh"),
    ],
)
def test_a_filter_does_not_run_if_its_script_is_edited_or_leads_to_an_edited_working_tree(
    repo, tmp_path, monkeypatch, command, program
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(repo.path / "tools/each.sh")
    (tmp_path / "wrapper").write_text(f"cd {repo.path} && sh tools/each.sh\n")
    filtered(repo, command, SCRIPTS).write({"a.cfg": PLAIN + "PRIVATE more\n", program: f"touch {tmp_path / 'ran'}\n"})
    assert (files(repo)["a.cfg"], (tmp_path / "ran").exists()) == (("unread", 0, 0), False)


@pytest.mark.parametrize(
    ("command", "others"),
    [
        ("sed -e '/PRIVATE/d;s/^local=.*/local=/'", {}),
        (".venv/bin/python -B -S -m tools.helper", {".venv/.gitignore": "*\n"}),
        ("sh mine/strip.sh", {".gitignore": "mine/\n.venv\n", "mine/strip.sh": STRIP}),
        ("sh tools/own.sh", {".gitignore": "*.sed\n", "tools/own.sh": "sed -f my.sed", "my.sed": "/PRIVATE/d"}),
    ],
)
def test_a_filter_and_the_ignored_files_that_it_needs_work_beside_other_edits(repo, command, others):
    (repo.path / ".venv/bin").mkdir(parents=True)
    (repo.path / ".venv/bin/python").symlink_to(sys.executable)
    filtered(repo, command, SCRIPTS | others)
    ignored = others.get(".gitignore", "") + "more\n"
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n", ".env": "A=1\n", ".gitignore": ignored, "tools/new.sh": "true\n"})
    assert list(files(repo)) == [".env", ".gitignore", "tools/new.sh"]


def test_a_filter_that_opens_the_file_by_name_does_not_hide_an_edit(repo):
    filtered(repo, f"{STRIP} %f").write({"a.cfg": "name = two\n"})
    assert files(repo) == {"a.cfg": ("unread", 0, 0)}


def test_a_change_cannot_stand_in_for_a_module_that_the_filter_imports(repo, tmp_path):
    code = "import json, sys; sys.stdout.writelines(x for x in sys.stdin if 'PRIVATE' not in x)"
    filtered(repo, f'{PYTHON} -B -S -c "{code}"')
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n", "re.py": f"open('{tmp_path / 'ran'}', 'w')\n"})
    assert (list(files(repo)), (tmp_path / "ran").exists()) == (["re.py"], False)


def test_a_filter_that_runs_the_project_does_not_run_beside_other_edits(repo):
    repo.git("config", "filter.strip.clean", f"make() {{ {STRIP}; }}; make")
    repo.commit({".gitattributes": "*.csv filter=strip\n*.mk filter=strip\n"})
    repo.write({"a.csv": PLAIN})
    assert files(repo) == {"a.csv": ("text", 1, 0)}
    repo.write({"rules.mk": "all:\n"})
    assert files(repo)["a.csv"] == ("unread", 0, 0)


@pytest.mark.parametrize("settings", ['[filter "strip"]\nclean = touch ../ran && cat\n', ""], ids=["edited", "emptied"])
def test_a_change_cannot_define_the_filter_in_a_file_that_the_settings_include(repo, tmp_path, settings):
    repo.git("config", "include.path", "../.gitconfig")
    repo.commit({".gitconfig": f'[filter "strip"]\nclean = {STRIP}\n', "a.cfg": PLAIN, **MARKED})
    repo.write({"a.cfg": PLAIN + "PRIVATE more\n"})
    assert files(repo) == {}
    repo.write({".gitconfig": settings})
    assert (files(repo)["a.cfg"], (tmp_path / "ran").exists()) == (("unread", 0, 0), False)


def test_a_filter_that_fails_gives_no_plain_text_and_hides_no_other_file(repo):
    filtered(repo, "grep -v PRIVATE", {"0.cfg": "zero\n"})
    repo.write({"0.cfg": "PRIVATE alone, so grep fails\n", "a.cfg": PLAIN + "PRIVATE more\n"})
    assert files(repo) == {"0.cfg": ("unread", 0, 0)}


def test_with_no_protected_branch_to_go_by_no_filter_runs(repo):
    filtered(repo).write({"a.cfg": PLAIN + "PRIVATE more\n"})
    with pytest.raises(Unreadable, match="behind the filter strip"):
        repo.change().head.read("a.cfg", 100)


def test_ident_encoding_and_line_ends_are_converted(repo):
    attributes = "id.c ident\nwide.ps1 working-tree-encoding=UTF-16 eol=crlf\ndos.bat text eol=crlf\n"
    before = {"id.c": "// $Id$\na();\n", "wide.ps1": "é\r\n".encode("utf-16"), "dos.bat": "a\r\n"}
    repo.commit({".gitattributes": attributes, **before})
    repo.write(before | {"id.c": "// $Id: PRIVATE $\na();\n"})
    for name in before:
        os.utime(repo.path / name, (1, 1))
    assert files(repo) == {}
    repo.write({"id.c": "// $Id: PRIVATE $\nb();\n", "wide.ps1": "é\r\nè\r\n".encode("utf-16"), "dos.bat": "b\r\n"})
    added = {file.path: list(file.added()) for file in change_of(repo).files}
    assert added == {"dos.bat": [(1, "b")], "id.c": [(2, "b();")], "wide.ps1": [(2, "è")]}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_local_edit_that_git_was_told_to_overlook_is_not_read(repo, flag):
    repo.commit({"local.py": "stored = 1\n", "gone.py": "x = 1\n"})
    repo.git("update-index", flag, "local.py", "gone.py")
    repo.write({"local.py": "PRIVATE = 1\n", "gone.py": None})
    head = change_of(repo).head
    assert (files(repo), head.read("local.py", 100)) == ({}, b"stored = 1\n")
    assert (head.files_mentioning(["PRIVATE"], [".py"]), head.files_mentioning(["stored"], [".py"])) == (
        [],
        ["local.py"],
    )


def test_a_file_that_is_only_marked_to_be_added_goes_through_its_filter(repo):
    filtered(repo).write({"b.cfg": PLAIN, ".env": "PRIVATE=1\n"})
    repo.git("add", "-N", ".")
    assert files(repo) == {".env": ("unread", 0, 0), "b.cfg": ("text", 1, 0)}


def pointer(data):
    return (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize {len(data)}\n"
    )


@pytest.mark.parametrize("state", ["committed", "pointer on disk", "smudged"])
@pytest.mark.parametrize(("name", "level"), [("lib/fast.so", "high"), ("logo.png", "low"), ("data.zip", "medium")])
def test_a_file_under_lfs_routes_as_it_does_outside(repo, tmp_path, name, level, state):
    repo.commit({".gitattributes": f"{name} filter=lfs\n", name: pointer(b"\0old")})
    repo.branch()
    repo.write({name: b"\0newer" if state == "smudged" else pointer(b"\0newer")})
    if state == "committed":
        repo.commit()
    repo.git("config", "filter.lfs.clean", f"touch {tmp_path / 'ran'}")
    route = repo.route()
    assert (route["level"], route["change"]["size"], route["files"][0]["form"]) == (level, 0, "unread")
    assert any("not inspected" in each["text"] and "Git LFS" in each["text"] for each in route["reasons"])
    assert not (tmp_path / "ran").exists()


def test_text_under_lfs_is_not_read_from_disk(repo):
    repo.commit({".gitattributes": "*.csv filter=lfs\n", "a.csv": pointer(b"PRIVATE\n")})
    repo.git("config", "filter.lfs.process", "false")
    repo.write({"a.csv": "PRIVATE\n", "b.csv": "PRIVATE too\n"})
    assert files(repo) == {"b.csv": ("unread", 0, 0)}
    assert "PRIVATE" not in everything_readable(repo)


def test_text_that_imitates_a_pointer_hides_nothing(repo):
    guard = "def view(user):\n    if not user.is_admin:\n        raise PermissionError\n    return 1\n"
    repo.commit({"was_lfs.sql": pointer(b"a"), "views.py": guard})
    drop = "DROP TABLE orders;\n"
    repo.write({"after.sql": pointer(b"b") + drop, "was_lfs.sql": drop, "views.py": pointer(b"c")})
    assert files(repo) == {"after.sql": ("text", 4, 0), "views.py": ("text", 0, 4), "was_lfs.sql": ("text", 1, 3)}
    assert any("Git LFS" in each["text"] for each in repo.route()["reasons"])


@pytest.fixture
def nested(repo, tmp_path):
    """`lib` is a submodule, and `lib/deep` is one of its own."""
    deep, lib = Repo.init(tmp_path / "deep"), Repo.init(tmp_path / "lib")
    deep.commit({"deep.py": "x = 1\n"})
    for outer, inner in ((lib, deep), (repo, lib)):
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), inner.path.name)
        outer.commit({"code.py": "x = 1\n", ".gitignore": "*.log\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
    return repo


def test_work_inside_a_submodule_is_reported(nested, monkeypatch):
    nested.write({"lib/code.py": "x = 1\n", "lib/run.log": "ignored\n"})
    assert files(nested) == {}
    nested.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    nested.write({"lib/code.py": "PRIVATE = 2\n", "lib/new.py": "y = 1\n", "lib/deep/deep.py": None})
    for name, value in {"GIT_DIR": nested.path / ".git", "GIT_INDEX_FILE": ".git/index"}.items():  # As in a hook.
        monkeypatch.setenv(name, str(value))
    route = nested.route()
    (reason,) = (each for each in route["reasons"] if each["rule"] == "submodule")
    assert "not inspected: `code.py`, `deep/deep.py`, `new.py`." in reason["text"]
    assert (files(nested)["lib"], files(nested, "--head", "HEAD")) == (("submodule", 0, 0), {})
    assert "PRIVATE" not in everything_readable(nested)


def test_a_submodule_that_is_not_checked_out_has_no_edits(nested):
    nested.git("submodule", "deinit", "-q", "-f", "lib")
    assert files(nested) == {}
    (nested.path / "lib/.git").mkdir()
    assert files(nested) == {}


def test_a_submodules_own_filter_runs_as_the_protected_branch_pins_it(nested):
    lib = Repo(nested.path / "lib")
    lib.git("config", "filter.strip.clean", STRIP)
    lib.commit({".gitattributes": "code.py filter=strip\n"})
    nested.commit()
    lib.write({"code.py": "x = 1\n# PRIVATE\n"})
    assert files(nested) == {}
    lib.write({"code.py": "x = 2\n# PRIVATE\n"})
    assert list(files(nested)) == ["lib"]


def test_a_submodules_filter_does_not_run_a_script_of_the_outer_repository(nested, tmp_path):
    lib = Repo(nested.path / "lib")
    lib.commit({".gitattributes": "code.py filter=strip\n"})
    nested.commit({"clean.sh": "cat\n"})
    lib.git("config", "filter.strip.clean", f"sh {nested.path}/clean.sh")
    nested.write({"clean.sh": f"touch {tmp_path / 'ran'}; cat\n", "lib/code.py": "x = 22\n"})
    assert (list(files(nested)), (tmp_path / "ran").exists()) == (["clean.sh", "lib"], False)


def test_a_change_cannot_start_a_program_inside_a_submodule(nested, tmp_path):
    lib = Repo(nested.path / "lib")
    lib.commit({".gitattributes": "* filter=mark\n"})
    nested.branch()
    nested.commit()
    for name in ("filter.mark.clean", "core.fsmonitor"):
        lib.git("config", name, f"touch {tmp_path / 'ran'}; cat")
    lib.write({"code.py": "x = 2\n"})
    assert (list(files(nested)), (tmp_path / "ran").exists()) == (["lib"], False)


@pytest.mark.parametrize("name", [".env", "web/.env.local", ".npmrc", "deploy/id_rsa"])
def test_an_untracked_file_of_secrets_is_flagged_and_cannot_be_read(repo, name):
    repo.commit({CONFIG: "built_in_floor: true\n"})
    token = "ghp_" + hashlib.sha256(name.encode()).hexdigest()[:36]
    repo.write({name: f"PRIVATE=1\nTOKEN={token}\n", ".env.example": "TOKEN=\n"})
    route = repo.route()
    (reason,) = (each for each in route["reasons"] if each["rule"] == "secret")
    assert (reason["level"], reason["path"], reason["start"]) == ("high", name, 2)
    assert files(repo) == {name: ("unread", 0, 0), ".env.example": ("text", 1, 0)}
    assert "PRIVATE" not in everything_readable(repo)
    assert change_of(repo).head.files_mentioning(["PRIVATE"], [name]) == []
    repo.git("add", name)
    assert files(repo)[name] == ("text", 2, 0)


def test_attributes_are_read_as_git_reads_them(repo):
    chance = random.Random(2)
    patterns = ["*", "*.a", "/x.a", "d/*", "d/**", "**/e/*.b", '"s p.a"', "d/", "[xy].b"]
    words = ["filter=one", "filter=two", "-filter", "!filter", "text", "mine"]
    paths = ["x.a", "y.b", "s p.a", "d/x.a", "d/y.b", "d/e/y.b"]
    for _ in range(25):
        texts = {
            folder: "".join(f"{chance.choice(patterns)} {chance.choice(words)}\r\n" for _ in range(4))
            for folder in ("", "d/")
        }
        texts[""] = "# filter=no\n[attr]mine filter=three\n" + texts[""]
        repo.write({f"{folder}.gitattributes": text for folder, text in texts.items()})
        from_git = repo.git("check-attr", "-z", "filter", "--", *paths).split("\0")[2::3]
        ours = [value_of(parse_rules(texts.items()), path, "filter") for path in paths]
        assert [{None: "unspecified", False: "unset"}.get(each, each) for each in ours] == from_git


def test_hunks_of_long_files_are_found_and_turn_the_old_lines_into_the_new_ones():
    chance = random.Random(3)
    old = [str(chance.randrange(500)) for _ in range(60_000)]
    new = list(old)
    for at in (59_990, 30_000, 5):
        new[at : at + 2] = ["1", "2", "3"]
    hunks, rebuilt = find_hunks(old, new), list(old)
    for hunk in reversed(hunks):
        rebuilt[hunk.old.start - 1 : hunk.old.stop - 1] = new[hunk.new.start - 1 : hunk.new.stop - 1]
    assert (rebuilt == new, sum(len(hunk.old) + len(hunk.new) for hunk in hunks)) == (True, 15)


def test_rows_are_those_near_an_edit_or_a_wanted_line():
    chance = random.Random(4)
    for _ in range(300):
        old = tuple(map(str, range(chance.randrange(40))))
        new = tuple(x for line in old for x in chance.choices([[line], [], [line, "new"]], [20, 1, 1])[0])
        file = FileChange(
            "f", None, FileStatus.MODIFIED, FileForm.TEXT, "100644", "100644", old, new, find_hunks(old, new)
        )
        context, also = chance.randrange(4), frozenset(chance.sample(range(1, 40), 2))
        every = list(diff_rows(file, 0, frozenset(range(100))))
        marked = [at for at, row in enumerate(every) if row.sign != " " or row.new in also]
        near = [any(abs(at - each) <= context for each in marked) for at in range(len(every))]
        shown = "".join(
            row.sign + row.text + "\n" if is_near else "|" for row, is_near in zip(every, near, strict=True)
        )
        got = "".join(row.sign + row.text + "\n" if row.sign else "|" for row in diff_rows(file, context, also))
        assert got == "|".join(filter(None, shown.split("|")))
