"""However a project is installed, the tests run the copy, or there is no result."""

import py_compile
import subprocess
import sys

import pytest
from workspaces import mutate, workspace_for

from reviews import Review
from toolchains import make_venv

CODE = "def is_free(total):\n    return total >= 50\n"
TEST = "from shop.cost import is_free\n\n\ndef test_free():\n    assert is_free(60) and not is_free(40)\n"
# The shape of what setuptools installs where a path would not do.
FINDER = """
import os, sys
from importlib.util import spec_from_file_location
MAPPING: dict[str, str] = {mapping!r}

class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, os.path.join(MAPPING[name], "__init__.py"))

sys.meta_path.append(Finder)
"""


def installed(repo, style, folder):
    files = {f"{folder}/__init__.py": "", "tests/test_cost.py": TEST}
    repo.commit({"pyproject.toml": "", ".gitignore": ".venv/\n", **files})
    repo.write({f"{folder}/cost.py": CODE})
    packages, source = make_venv(repo.path / ".venv"), repo.path / folder
    if style == "path":
        (packages / "__editable__.shop-1.pth").write_text(f"{source.parent}\n")
    elif style == "finder":
        (packages / "__editable___shop_1_finder.py").write_text(FINDER.format(mapping={"shop": str(source)}))
        (packages / "__editable__.shop-1.pth").write_text("import __editable___shop_1_finder\n")
    else:
        (packages / "shop").mkdir()
        (packages / "shop/__init__.py").touch()
        (packages / "shop/cost.py").write_text(CODE)
    ask = [repo.path / ".venv/bin/python", "-B", "-c", "import shop.cost; print(shop.cost.__file__)"]
    assert subprocess.run(ask, capture_output=True, text=True).stdout.startswith(str(repo.path))


@pytest.mark.parametrize(
    ("level", "style", "folder"),
    [
        ("bubblewrap", "path", "src/shop"),
        ("landlock", "path", "code/shop"),
        ("landlock", "finder", "src/shop"),
        ("bubblewrap", "finder", "lib"),
        ("unsandboxed", "copied", "src/shop"),
    ],
)
def test_the_mutants_are_the_code_that_runs(repo, request, level, style, folder):
    request.getfixturevalue(level)
    installed(repo, style, folder)
    before = set(repo.path.rglob("*"))
    found = {each["after"].strip(): each["outcome"] for each in mutate(repo)["mutants"]}
    assert found["return total > 50"] == "survived"
    assert "caught" in found.values()
    assert {path for path in repo.path.rglob("*") if ".review-loop" not in path.parts} == before


@pytest.mark.parametrize("module", ["shop.cost", "cost"])
def test_tests_that_import_from_the_checkout_are_refused(repo, unsandboxed, module):
    file = f"lib/{module.replace('.', '/')}.py"
    test = TEST.replace("shop.cost", module)
    set_up = f"import sys\nsys.path.insert(0, {str(repo.path / 'lib')!r})\n"
    repo.commit({"pyproject.toml": "", "lib/shop/__init__.py": "", "conftest.py": set_up, "tests/test_cost.py": test})
    repo.write({file: CODE})
    results = [repo.run("mutate", "--jobs", 1)]
    Review(repo, "- Shipping is free from 50.\n").write(test.replace("test_free", "test_r1_free")).seal()
    results.append(repo.run("spec", "run", "--budget", 0))
    for result in results:
        assert result.code in (2, 3), result.out
        assert f"the tests load {file} from {repo.path / file}, not from the scratch copy" in result.err
    assert not list(repo.path.rglob("__pycache__"))


def test_the_canary_tells_a_file_that_runs_from_one_that_does_not(repo):
    test = "import early\n\ndef test_it():\n    import late\n    assert open('rates.txt').read() == '5'\n"
    files = {"early.py": "", "late.py": "x = 1", "unused.py": "", "rates.txt": "5", "unread.txt": ""}
    repo.commit({"pyproject.toml": "", "test_it.py": test, **files})
    with workspace_for(repo, *files) as workspace:
        loaded = workspace.canary()
        assert {path: workspace.copy.read(path).decode() for path in files} == files
    assert loaded == {
        "early.py": "copy",
        "late.py": "copy",
        "unused.py": "nowhere",
        "rates.txt": "copy",
        "unread.txt": "nowhere",
    }


def test_without_a_sandbox_installed_bytecode_is_read_and_none_is_added(repo, unsandboxed):
    repo.commit({".gitignore": ".venv/\n"})
    packages = make_venv(repo.path / ".venv")
    (packages / "fresh.py").touch()
    (packages / "compiled.py").write_text("print('from bytecode')")
    cache = packages / f"__pycache__/compiled.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(packages / "compiled.py", cache, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    (packages / "compiled.py").write_text("print('from source')")
    with workspace_for(repo, "shop.py", command="python -c 'import fresh, compiled'") as workspace:
        assert workspace.run().output == "from bytecode\n"
    assert list(repo.path.rglob("*.pyc")) == [cache]


def test_an_environment_without_pytest_is_named(repo):
    repo.commit({"pyproject.toml": "", ".gitignore": ".venv/\n"})
    repo.write({"shop.py": CODE})
    (make_venv(repo.path / ".venv") / "borrowed.pth").unlink()
    result = repo.run("mutate")
    assert (result.code, f"pytest is not installed for {repo.path / '.venv'}" in result.err) == (2, True), result.err
