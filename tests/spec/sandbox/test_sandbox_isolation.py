"""What a test can see and reach. Every server, file and process that it tries for is made here."""

import contextlib
import json
import os
import socket
import threading

import pytest
from msgspec.structs import astuple
from sandboxed import run_python, sandbox_around

from review_loop.core.errors import Unfinished

ASK = """
import socket, sys
for place in sys.argv[1:]:
    try:
        with socket.socket(socket.AF_INET if place.isdigit() else socket.AF_UNIX) as client:
            client.connect(("127.0.0.1", int(place)) if place.isdigit() else place)
            client.sendall(b"hello")
            client.shutdown(socket.SHUT_WR)
            print(client.makefile().read())
    except OSError:
        print("unreachable")
"""
LOOK = """
import os, sys
def can(act, *arguments):
    try:
        act(*arguments)
    except OSError:
        return False
    return True
print(can(os.kill, int(sys.argv[1]), 0), *(can(open, path) for path in sys.argv[2:]))
print(*(can(open, path, "a") for path in sys.argv[2:]))
"""


@contextlib.contextmanager
def shouting_server(address=("127.0.0.1", 0)):
    def serve():
        with contextlib.suppress(OSError):
            while True:
                with server.accept()[0] as client, client.makefile("rb") as said:
                    client.sendall(said.read().upper())

    with socket.create_server(address, family=socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield address if isinstance(address, str) else server.getsockname()[1]
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)


def test_only_harmless_and_named_variables_get_in(repo, each_level, monkeypatch):
    for name in ("AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "AN_ODD_NAME", "PYTHONSTARTUP"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("DATABASE_URL", "named")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(repo.path / "bin"), os.environ["PATH"]]))
    with sandbox_around(repo) as sandbox:
        code = "import json, os; print(json.dumps(dict(os.environ)))"
        ended = run_python(sandbox, code, names=["DATABASE_URL", "NOT_SET"])
    seen = json.loads(ended.output)
    assert "hunter2" not in ended.output
    assert (seen["DATABASE_URL"], seen["TZ"], seen.get("NOT_SET")) == ("named", "UTC", None)
    assert (seen["HOME"], seen["TMPDIR"]) == (str(sandbox.copy.home), str(sandbox.copy.tmp))
    assert seen["PATH"].split(os.pathsep)[0] == str(sandbox.copy.root / "bin")


def test_inside_a_sandbox_only_named_services_answer(repo, each_level, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sockets")
    with contextlib.ExitStack() as stack:
        named = [stack.enter_context(shouting_server(*each)) for each in ([], [str(folder / "named")])]
        others = [stack.enter_context(shouting_server(*each)) for each in ([], [str(folder / "other")])]
        unnamed = "HELLO" if each_level == "unsandboxed" else "unreachable"
        with sandbox_around(repo) as sandbox:
            assert run_python(sandbox, ASK, *named, *others).output.split() == [unnamed] * 4
        with sandbox_around(repo, services=named) as sandbox:
            assert run_python(sandbox, ASK, *named, *others).output.split() == ["HELLO", "HELLO", unnamed, unnamed]


def test_a_service_that_is_not_running_is_named(repo, tmp_path):
    with pytest.raises(Unfinished, match=r"need a service at .*db\.sock, and none is there"):
        sandbox_around(repo, services=[str(tmp_path / "db.sock")]).__enter__()


def test_what_the_level_claims_of_processes_and_files_is_so(repo, each_level, bystander, tmp_path, monkeypatch):
    repo.write({".gitignore": "keys\n", "keys": "", "../home/.netrc": "", "../beside": "", "../lent/data": ""})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    # Neither being on PATH nor being lent uncovers the home folder or the checkout.
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(tmp_path / "home"), str(tmp_path)]))
    files = [repo.path / "keys", tmp_path / "home/.netrc", tmp_path / "beside", tmp_path / "lent/data"]
    with sandbox_around(repo) as sandbox:
        sandbox.readable += [tmp_path / "lent", repo.path]
        sees, writes = run_python(sandbox, LOOK, bystander.pid, *files).output.splitlines()
    if each_level != "unsandboxed":
        assert (sees, writes.split()[-1]) == ("False False False False True", "False")
        assert astuple(sandbox.isolation)[:4] == (each_level, True, each_level == "bubblewrap", True)
    else:
        assert {*sees.split(), *writes.split()} == {"True"}
        assert astuple(sandbox.isolation)[:4] == ("process", False, False, False)
        assert "could still reach the network, other processes, your files, because" in sandbox.isolation.summary
