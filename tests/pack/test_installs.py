"""Each way to get the command gives all of it, far from the checkout."""

import os

import pytest

import review_loop
from pack.copies import PYTHON, checkout, files_in, offline_pip, pip, pip_install, ready_packages, run

SHIPPED = ("agents", "schemas", "skills", "test-repos")


def assert_it_works(command, repo, **options):
    assert review_loop.__version__ in run(*command, "--version", cwd=repo.path, **options)
    demo = run(*command, "demo", cwd=repo.path.parent, input="", **options)
    assert "L-00" in demo
    repo.commit({".review-loop.yml": "floor:\n  - {paths: [vault/], level: high, why: holds the gold}\n"})
    repo.write({"vault/door.py": "OPEN = True\n"})
    assert "holds the gold" in run(*command, "route", cwd=repo.path, **options)


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_pip_installs_the_command_with_its_skills_schemas_and_demo(kind, repo, tmp_path, tmp_path_factory):
    source = checkout(tmp_path / "source")
    shipped = {f"{folder}/{name}" for folder in SHIPPED for name in files_in(source / folder)}
    if kind == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", source)
        (wheel,) = (tmp_path / "dist").iterdir()
        command = pip_install(wheel, tmp_path / "venv", ready_packages(tmp_path_factory))
    else:
        command = pip_install(f"git+{source.as_uri()}", tmp_path / "venv")
    source.rename(tmp_path / "gone")

    (installed,) = (tmp_path / "venv").rglob("review_loop/_pack")
    assert files_in(installed) == shipped
    assert_it_works([command], repo)


def test_a_checkout_runs_from_the_real_lock_and_stays_untouched(repo, tmp_path, tmp_path_factory):
    source = checkout(tmp_path / "my plugins" / "review-loop")
    before = files_in(source)
    environment = os.environ | offline_pip(tmp_path_factory) | {"REVIEW_LOOP_CACHE": str(tmp_path / "cache")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    assert_it_works([PYTHON, source / "scripts/review-loop"], repo, env=environment)
    assert files_in(source) == before
