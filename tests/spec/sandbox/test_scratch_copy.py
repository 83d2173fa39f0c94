import os
import tempfile

import pytest
from sandboxed import every_file, run_python, sandbox_around

from review_loop.core.errors import Failure
from review_loop.spec.sandbox.scratch_copy import ScratchCopy


def test_writing_to_the_copy_never_follows_a_link_out_of_it(repo, tmp_path):
    repo.write({"run.sh": "old", "../outside/file": "mine"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "folder").symlink_to(tmp_path / "outside")
    (repo.path / "link").symlink_to(tmp_path / "outside/file")
    before = every_file(tmp_path / "outside")
    with sandbox_around(repo) as sandbox:
        copy = sandbox.copy
        assert (copy.read("link"), copy.read("folder/file")) == (None, None)
        for path in ("folder/file", "../file", str(tmp_path / "outside/file"), ".git/config", "run.sh/file"):
            with pytest.raises(Failure):
                copy.write(path, "theirs")
        for path in ("link", "run.sh", "new/file"):
            copy.write(path, "theirs")
        assert (copy.read("link"), os.access(copy.root / "run.sh", os.X_OK)) == (b"theirs", True)
        copy.restore()
        assert ((copy.root / "link").is_symlink(), copy.read("run.sh"), copy.read("new/file")) == (True, b"old", None)
    assert every_file(tmp_path / "outside") == before


def test_cached_bytecode_does_not_hide_the_second_of_two_mutants_of_one_size(repo, landlock):
    repo.write({"shop.py": "LIMIT = 0\n"})
    code = "import sys; sys.path.append('.'); import shop; print(shop.LIMIT)"
    with sandbox_around(repo) as sandbox:
        for limit in "0123":
            assert run_python(sandbox, code).output == f"{limit}\n"
            sandbox.copy.write("shop.py", f"LIMIT = {int(limit) + 1}\n")
        sandbox.copy.restore()
        assert run_python(sandbox, code).output == "0\n"
        assert list(sandbox.copy.root.glob("__pycache__/shop.*"))


def test_a_copy_in_use_is_not_swept_and_one_that_a_test_locked_up_is_removed(repo, scratch):
    with sandbox_around(repo) as sandbox:
        (sandbox.copy.root / "locked/inner").mkdir(parents=True)
        (sandbox.copy.root / "locked").chmod(0)
        (scratch / "someone-else's").mkdir()
        with ScratchCopy(repo.change().head):
            assert sandbox.copy.root.is_dir()
    assert os.listdir(scratch) == ["someone-else's"]


def test_the_copy_is_never_made_inside_the_repository(repo, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(repo.path))
    with pytest.raises(Failure, match="is inside the repository"):
        sandbox_around(repo).__enter__()
