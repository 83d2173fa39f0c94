import json
import shlex
import tomllib

import yaml

import bootstrap
import review_loop
from pack.copies import PROJECT, project_files


def read(name):
    return json.loads((PROJECT / name).read_text(encoding="utf-8"))


def test_the_manifests_agree_with_the_package():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (listed,) = read(".claude-plugin/marketplace.json")["plugins"]
    for manifest in (read("plugin.json"), read(".claude-plugin/plugin.json"), listed):
        assert (manifest["name"], manifest["version"]) == (project["name"], review_loop.__version__)
        assert manifest["description"] == project["description"]
    assert project["requires-python"] == ">={}.{}".format(*bootstrap.OLDEST_PYTHON)


def test_the_plugin_holds_nothing_that_a_host_drops_or_refuses():
    names = project_files()
    assert "plugin.json" in names
    assert [name for name in names if (PROJECT / name).is_symlink() or name.startswith("bin/")] == []


def test_the_pre_commit_hook_runs_in_a_repository_with_no_lessons(repo):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    program, *arguments = shlex.split(hook["entry"])
    repo.commit({"a.py": "a = 1\n"})
    repo.write({"a.py": "a = 2\n"})
    assert (program, repo.run(*arguments).code) == ("review-loop", 0)
