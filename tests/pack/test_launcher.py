import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import bootstrap
from pack.copies import PYTHON, files_in, run
from pack.toy_plugin import ToyPlugin

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these tests use POSIX links, signals and shell scripts")


@pytest.fixture
def plugin(tmp_path):
    return ToyPlugin(tmp_path)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    first = ToyPlugin(tmp_path_factory.mktemp("built"))
    first.report()
    return first


@pytest.fixture
def ready(plugin, built):
    """A plugin whose environment exists, with no wheel left to build another from."""
    shutil.copytree(built.cache / "environments", plugin.cache / "environments")
    shutil.copy(built.folder / "locks/core.lock", plugin.folder / "locks")
    shutil.rmtree(plugin.wheels)
    return plugin


def virtualenv(folder, startup=""):
    """A Python with no pip, which runs the line `startup` before any script."""
    run(PYTHON, "-m", "venv", "--without-pip", folder)
    (next(folder.glob("lib/*/site-packages")) / "startup.pth").write_text(startup)
    return [folder / "bin/python"]


def test_the_first_run_installs_and_writes_only_in_the_cache(plugin):
    before = files_in(plugin.folder)
    first, second = plugin.run(), plugin.run()
    assert json.loads(first.stdout)["toy"] == json.loads(second.stdout)["toy"] == "1.0"
    assert "Installing" in first.stderr
    assert second.stderr == ""
    assert files_in(plugin.folder) == before
    assert not files_in(plugin.work)


def test_arguments_input_and_exit_code_pass_through(ready):
    done = ready.run("route", "two words", "é", "", stdin="typed", EXIT=2)
    report = json.loads(done.stdout)
    assert (report["arguments"], report["stdin"], done.returncode) == (["route", "two words", "é", ""], "typed", 2)


def test_a_warm_run_stays_in_its_process_and_imports_no_installer(ready):
    process = ready.start(python=[PYTHON, "-S"])
    report = json.loads(process.communicate()[0])
    assert report["pid"] == process.pid
    assert not {"bootstrap.install", "subprocess", "pathlib", "typing", "shutil"} & set(report["modules"])


def test_it_runs_directly_and_through_a_link(ready):
    ready.launcher.chmod(0o755)
    (ready.bin / "python3").symlink_to(PYTHON)
    (ready.bin / "review-loop").symlink_to(ready.launcher)
    ready.launcher = ready.bin / "review-loop"
    assert ready.report(python=[])["toy"] == "1.0"


def test_a_new_lock_gets_a_new_environment(ready):
    ready.wheels.mkdir()
    ready.lock("2.0")
    assert ready.report()["toy"] == "2.0"
    assert len(ready.environments()) == 2


def test_a_download_that_does_not_match_its_hash_is_refused(plugin):
    (plugin.folder / "locks/core.lock").write_text(f"toy==1.0 --hash=sha256:{'0' * 64}\n")
    fault, fix = plugin.refusal()
    assert "could not be installed" in fault
    assert fix.endswith("--set-up")
    assert plugin.environments() == []


def test_a_missing_lock_is_named(plugin):
    (plugin.folder / "locks/core.lock").unlink()
    assert "core.lock" in plugin.refusal()[0]


def test_pip_settings_for_the_users_own_installs_do_not_apply(plugin):
    config = plugin.home / "pip.conf"
    config.write_text("[global]\nrequire-virtualenv = true\n[install]\nuser = true\n")
    assert plugin.report(PIP_CONFIG_FILE=config, PIP_PREFIX=plugin.work)["toy"] == "1.0"
    assert not files_in(plugin.work)


def test_first_runs_may_race(plugin):
    racers = [plugin.start() for _ in range(3)]
    assert [json.loads(racer.communicate()[0])["toy"] for racer in racers] == ["1.0"] * 3
    assert len(plugin.environments()) == 1


def test_a_first_run_that_is_killed_leaves_nothing_in_the_way(plugin):
    with plugin.start() as victim:
        assert "Installing" in victim.stderr.readline()
        os.killpg(victim.pid, signal.SIGKILL)
    (leftover,) = plugin.environments()
    os.utime(leftover, (0, 0))
    assert plugin.report()["toy"] == "1.0"
    assert not leftover.exists()


def test_an_environment_that_a_cleaner_emptied_is_built_again(ready, built):
    ready.report()
    for name in files_in(ready.cache):
        (ready.cache / name).unlink()
    assert ready.report(PIP_FIND_LINKS=built.wheels.as_uri())["toy"] == "1.0"


def test_a_python_without_pip_builds_it_and_may_then_be_removed(plugin, tmp_path):
    pytest.importorskip("ensurepip")
    plugin.report(python=virtualenv(tmp_path / "venv"))
    shutil.rmtree(tmp_path / "venv")
    shutil.rmtree(plugin.wheels)
    assert plugin.report()["toy"] == "1.0"


def test_debians_python_without_pip_or_ensurepip_says_the_fix_or_uses_uv(plugin, tmp_path):
    debian = virtualenv(
        tmp_path / "venv",
        "import sys, sysconfig; sys.modules['ensurepip'] = None; sysconfig.get_config_vars()['WHEEL_PKG_DIR'] = ''",
    )
    assert "apt install python3-pip" in plugin.refusal(python=debian)[1]
    (plugin.bin / "uv").symlink_to(pytest.importorskip("uv").find_uv_bin())
    config = plugin.home / "uv.toml"
    config.write_text(f'no-index = true\nfind-links = ["{plugin.wheels.as_uri()}"]\n')
    assert plugin.report(python=debian, UV_CONFIG_FILE=config)["toy"] == "1.0"


def test_nothing_is_imported_from_the_repository_under_review(plugin):
    for name in ("toy", "json", "hashlib", "subprocess", "pip", "bootstrap", "review_loop", "compileall"):
        (plugin.work / f"{name}.py").write_text(f"raise SystemExit('the repository supplied {name}')")
    before = files_in(plugin.work)
    report = plugin.report(PYTHONPATH=f".{os.pathsep}{plugin.work}")
    assert report["toy"] == "1.0"
    assert not [entry for entry in report["path"] if not os.path.isabs(entry) or entry == str(plugin.work)]
    assert files_in(plugin.work) == before


def test_the_users_virtualenv_supplies_nothing(ready, tmp_path):
    editable = "import sys; sys.meta_path.append(type('F', (), {'find_spec': lambda *_: None, '__module__': 'edit'}))"
    (ready.work / "toy.py").write_text("VERSION = 'under review'")
    report = ready.report(python=virtualenv(tmp_path / "venv", f"{ready.work}\n{editable}\n"))
    assert report["toy"] == "1.0"
    assert "edit" not in report["finders"]
    assert not [entry for entry in report["path"] if "site-packages" in entry]


def test_the_model_sdks_are_installed_only_when_one_is_imported(plugin):
    plugin.lock("2.0", "openai", "models")
    plugin.report("route")
    assert len(plugin.environments()) == 1
    assert plugin.refusal("review", PIP_FIND_LINKS=None)[1].endswith("--set-up models")
    assert "openai" in plugin.report("review")["modules"]
    shutil.rmtree(plugin.cache)
    assert plugin.run("--set-up", "models").returncode == 0
    assert "openai" in plugin.report("review", PIP_FIND_LINKS=None)["modules"]


def test_set_up_compiles_what_a_later_run_loads(plugin):
    assert plugin.run("--set-up", PYTHONDONTWRITEBYTECODE=1).returncode == 0
    log = plugin.run(python=[PYTHON, "-v"], PYTHONDONTWRITEBYTECODE=1).stderr
    loaded = [line for line in log.splitlines() if line.startswith("# code object from") and str(plugin.cache) in line]
    assert {Path(line).name.partition(".")[0] for line in loaded if ".pyc" in line} == {"__init__", "cli", "toy"}


def test_an_edited_program_is_compiled_again(ready):
    ready.report()
    ready.program.write_text("def main():\n    print('[]')\n")
    assert ready.report() == []


def test_in_codexs_sandbox_it_names_one_command_that_then_suffices(plugin):
    codex = {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    _, fix = plugin.refusal("route", PIP_FIND_LINKS=None, **codex)
    assert "approve this one command" in fix
    run(*shlex.split(fix.rpartition(": ")[2]), env=plugin.environment | codex)
    assert plugin.report("route", PIP_FIND_LINKS=None, **codex)["arguments"] == ["route"]


def test_a_cache_that_cannot_be_written_is_explained(plugin):
    plugin.cache.write_text("a file, because root can write to any folder")
    fault, fix = plugin.refusal()
    assert str(plugin.cache) in fault
    assert "REVIEW_LOOP_CACHE" in fix


@pytest.mark.parametrize(
    ("platform", "settings", "expected"),
    [
        ("linux", {}, "/home/a/.cache/review-loop"),
        ("linux", {"XDG_CACHE_HOME": "/xdg"}, "/xdg/review-loop"),
        ("linux", {"XDG_CACHE_HOME": "relative"}, "/home/a/.cache/review-loop"),
        ("linux", {"XDG_CACHE_HOME": "/xdg", "REVIEW_LOOP_CACHE": "~/mine"}, "/home/a/mine"),
        ("darwin", {}, "/home/a/Library/Caches/review-loop"),
        ("win32", {"LOCALAPPDATA": "/local"}, "/local/review-loop"),
        ("win32", {}, "/home/a/AppData/Local/review-loop"),
    ],
)
def test_where_the_cache_is(monkeypatch, platform, settings, expected):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "environ", {"HOME": "/home/a"} | settings)
        folder = bootstrap.cache_folder()
    assert folder == expected


def old_pythons():
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    found = {}
    for version in ("3.6", "3.8", "3.9", "3.10"):
        for python in filter(None, [*versions.glob(f"{version}.*/bin/python"), shutil.which(f"python{version}")]):
            if version not in found and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
                found[version] = pytest.param([python], id=version)
    return list(found.values()) or [pytest.param(None, marks=pytest.mark.skip("no Python older than 3.11 was found"))]


OLD = old_pythons()
NEW = f"python3.{sys.version_info.minor}"


def link_new_python(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(PYTHON)


@pytest.mark.parametrize("old", OLD)
def test_an_old_python_says_how_to_get_a_new_one_then_hands_over_to_it(ready, old):
    (ready.work / "subprocess.py").write_text("raise SystemExit('the repository supplied subprocess')")
    before = files_in(ready.folder)
    fault, fix = ready.refusal(python=old, PYTHONPATH=ready.work)
    assert "Python 3.11 or later" in fault
    assert "uv python install" in fix
    link_new_python(ready.bin / NEW)
    done = ready.run("two words", "é", python=old, stdin="typed", EXIT=1)
    report = json.loads(done.stdout)
    assert (report["arguments"], report["stdin"], done.returncode) == (["two words", "é"], "typed", 1)
    assert files_in(ready.folder) == before


@pytest.mark.parametrize("old", OLD[:1])
@pytest.mark.parametrize(
    "place",
    [
        f".local/share/uv/python/cpython-3/bin/{NEW}",
        ".pyenv/versions/3/bin/python3",
        f"brew/bin/{NEW}",
        f"brew/opt/python@3.99/bin/{NEW}",
    ],
)
def test_a_new_python_is_found_off_path(ready, old, place):
    link_new_python(ready.home / place)
    assert ready.report(python=old)["python"] == list(sys.version_info[:2])


@pytest.mark.parametrize("old", OLD[:1])
def test_the_py_launcher_is_asked_and_a_broken_shim_passed_over(ready, old):
    programs = {
        ready.home / "python3.99": "exit 127",
        ready.bin / "py.exe": f'[ "$1" = -3 ] && shift && exec {shlex.quote(PYTHON)} "$@"',
    }
    for program, line in programs.items():
        program.write_text(f"#!/bin/sh\n{line}\n")
        program.chmod(0o755)
    assert ready.report(python=old, PATH=f"{ready.home}:{ready.bin}")["toy"] == "1.0"


@pytest.mark.parametrize("old", OLD[:1])
def test_a_python_in_the_repository_under_review_is_not_tried(ready, old):
    link_new_python(ready.work / NEW)
    assert "no newer one" in ready.refusal(python=old, PATH=".:")[0]


@pytest.mark.parametrize("old", OLD[:1])
def test_the_new_python_is_remembered_for_as_long_as_it_works(ready, old):
    link_new_python(ready.bin / NEW)
    ready.report(python=old)
    assert ready.report(python=old, PATH="")["toy"] == "1.0"
    for replaced in (ready.home / "removed", old[0]):
        (ready.cache / "python").write_text(str(replaced))
        assert ready.report(python=old)["toy"] == "1.0"
