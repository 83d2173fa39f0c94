"""Which command runs a file's tests, who decides that, and what the copy holds."""

import json

import pytest
from workspaces import config, mutate, workspace_for

from review_loop.core.policy import config as testing
from review_loop.spec.runners.base import SuiteCommand
from review_loop.spec.runners.packages import find_packages, invocation_of

CODE = "def is_free(total):\n    return total >= 50\n"


def test_each_file_goes_to_the_nearest_package_of_its_language(repo):
    def script(test):
        return json.dumps({"scripts": {"test": test}})

    manifests = ["api/pyproject.toml", "api/test_a.py", "go/go.mod", "rs/Cargo.toml", "j/pom.xml", "j/m/pom.xml"]
    scripts = {"v": "vitest", "e": "cross-env TZ=UTC jest --ci", "m": "mocha", "n": "echo 'no test specified'"}
    repo.commit(
        dict.fromkeys(manifests, "")
        | {f"{folder}/package.json": script(test) for folder, test in scripts.items()}
        | {"v/inner/package.json": "{broken", "d/package.json": '{"devDependencies": {"jest": "*"}}'}
    )
    expected = {
        "api/src/a.py": ("api", "pytest"),
        "api/rates.csv": ("api", "pytest"),
        "go/cart/a.go": ("go", "go"),
        "rs/src/a.rs": ("rs", "command"),
        "j/m/A.java": ("j", "command"),
        "v/inner/a.ts": ("v", "vitest"),
        "e/a.js": ("e", "jest"),
        "d/a.tsx": ("d", "jest"),
        "m/a.js": ("m", "command"),
    }
    found = find_packages(repo.change().head, [*expected, "n/a.js", "api/a.go"], testing.SuitesConfig())
    assert {path: (each.folder, each.runner.name) for each in found for path in each.files} == expected


@pytest.mark.parametrize(
    ("command", "runner", "arguments"),
    [
        ("uv run python -m pytest -m 'not (slow or net)'", "pytest", ("-m", "not (slow or net)")),
        ("TZ=UTC npx vitest run src", "vitest", ("src",)),
        ("go test -race ./...", "go", ("-race", "./...")),
        ("pytest && echo done", "command", ()),
        ('pytest -k "$NAME"', "command", ()),
        ("pytest -k 'open", "command", ()),
        ("pytest --junit-xml='{junit}'", "command", ()),
        ("pytest-watch", "command", ()),
        ("pytest tests # the quick ones", "command", ()),
    ],
)
def test_a_command_is_taken_for_a_known_runner_only_if_it_needs_no_shell(command, runner, arguments):
    invocation = invocation_of(SuiteCommand(command))
    assert (invocation.runner.name, invocation.arguments) == (runner, arguments)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "found no way to run tests for shop.py"),
        (["--test", " "], "the test command is empty"),
        (["--test", "no-such-runner --all"], "no-such-runner was not found"),
        (["--test", ".venv/bin/python -m pytest"], "write just `python`"),
    ],
)
def test_no_test_command_is_an_error_with_a_fix(repo, options, said):
    repo.commit()
    repo.write({"shop.py": CODE})
    result = repo.run("mutate", "--jobs", 1, *options)
    assert (result.code, result.out, said in result.err, "fix:" in result.err) == (2, "", True, True), result.err


def test_the_protected_branch_says_how_tests_run_and_the_change_does_not(repo, each_level, monkeypatch):
    monkeypatch.setenv("NAMED", "yes")
    monkeypatch.setenv("DEPLOY_KEY", "hunter2")
    check = "import os, shop\nassert os.environ['NAMED'] and 'DEPLOY_KEY' not in os.environ and shop.is_free(50)\n"
    repo.commit({"api/check.py": check})
    repo.branch()
    theirs = config({"folder": "api", "command": "false", "environment": ["DEPLOY_KEY"]}, memory_mb=1)
    repo.commit({"api/shop.py": CODE, **theirs})
    repo.git("switch", "-q", "main")  # The rule arrives after the branch was cut.
    repo.commit(config({"folder": "./api/", "command": "python3 check.py", "environment": ["NAMED"]}))
    repo.git("switch", "-q", "feature")
    assert {each["kind"]: each["outcome"] for each in mutate(repo)["mutants"]}["boundary"] == "caught"


@pytest.mark.parametrize(
    ("packages", "said"),
    [
        ([{"folder": "api"}, {"folder": "./api/"}], "the folder `api` twice"),
        ([{"folder": "api/../.."}], "folder"),
        ([{"services": ["localhost:99999"]}], "is not a port"),
        ([{"environment": ["KEY=value"]}], "environment"),
        ([{"include": ["."]}], "include"),
        ([{"junit": "out/**.xml"}], "junit"),
    ],
)
def test_bad_config_is_refused(repo, packages, said):
    repo.commit(config(*packages))
    repo.write({"shop.py": CODE})
    result = repo.run("mutate", "--test", "true")
    assert (result.code, ".review-loop.yml" in result.err, said in result.err) == (2, True, True), result.err


def test_of_ignored_files_the_copy_has_only_build_products_and_those_that_config_names(repo, tmp_path):
    repo.commit({".gitignore": ".env\n*.so\n*.pem\n_version.py\ndata/\n", "shop/__init__.py": ""})
    lent = ["shop/fast.so", "shop/_version.py", "data/rates.csv", "untracked.txt"]
    repo.write(dict.fromkeys([*lent, ".env", "shop/key.pem", "data/dump.sql"], "") | {"../shared/font": "Serif"})
    repo.write({".gitignore": repo.read(".gitignore").removeprefix(".env\n")})
    rule = {"include": ["data/*.csv"], "readable": [str(tmp_path / "shared")]}
    command = f"cat {tmp_path}/shared/font; echo; find . -name .git -prune -o -type f -print"
    with workspace_for(repo, "shop.c", command=command, **rule) as workspace:
        font, *files = workspace.run().output.split()
    assert (font, {file[2:] for file in files}) == ("Serif", {".gitignore", "shop/__init__.py", *lent})
