"""What real suites need works, and the ways around a plain file rule do not. Every target is made here."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from sandboxed import run_python, sandbox_around

from repos import PROJECT
from review_loop.spec.sandbox import access
from review_loop.spec.sandbox.disk_limit import DiskLimit
from review_loop.spec.sandbox.landlock import kernel
from reviews import PYTEST

# Each line of the second argument is tried alone. Prints those that raise no OSError.
TRYING = """
import ctypes, fcntl, json, os, resource, signal, socket, sys
globals().update(json.loads(sys.argv[1]))
done = []
for line in sys.argv[2].strip().split("\\n"):
    try:
        exec(line)
        done.append(line)
    except OSError:
        pass
print(json.dumps(done))
"""
WAYS_OUT = """
os.truncate(lent, 0)
os.open(lent, os.O_RDONLY | os.O_TRUNC)
os.fchmod(os.open(lent, os.O_RDONLY), 0o777)
os.utime(os.open(lent, os.O_RDONLY), (1, 1))
os.chown(lent, os.getuid(), os.getgid())
os.setxattr(lent, "user.theirs", b"1")
fcntl.ioctl(os.open(lent, os.O_RDONLY), 0x40086602, bytes(8))
os.symlink(hidden, "link"); os.chmod("link", 0o777)
os.utime("link", (1, 1))
os.chmod(os.path.relpath(hidden), 0o777)
os.link(hidden, "hard")
os.link(lent, "hard")
os.rename(hidden, "moved")
open(f"/proc/{process}/environ").read()
open(f"/proc/{process}/root{hidden}").read()
os.kill(process, 0)
signal.pidfd_send_signal(os.pidfd_open(process), 0)
resource.prlimit(process, resource.RLIMIT_CORE, (0, 0))
open(shared).read()
open(shared, "r+").read()
os.unlink(shared)
socket.create_connection(("127.0.0.1", port))
socket.create_connection(("0.0.0.0", port))
socket.create_connection(("::ffff:127.0.0.1", port))
server = socket.create_server(("127.0.0.2", port)); socket.create_connection(("127.0.0.1", port))
socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", port))
udp = socket.socket(type=socket.SOCK_DGRAM); udp.connect(("127.0.0.1", udp_port)); udp.send(b"x"); udp.send(b"x")
socket.socket(socket.AF_UNIX).connect(stream)
os.symlink(stream, "socket"); socket.socket(socket.AF_UNIX).connect("socket")
socket.socket(socket.AF_UNIX).connect("\\0" + stream)
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", datagrams)
socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", datagrams)
"""
NEEDED = """
import asyncio, multiprocessing, os, shutil, socket, subprocess, sys, tempfile, threading, time

open("file", "w").write("text")
os.chmod("file", 0o640), os.chown("file", os.getuid(), -1), os.truncate("file", 2), os.utime("file", ns=(3, 4))
shutil.copy2("file", copied := os.path.join(tempfile.mkdtemp(), "copy"))
status = os.stat(copied)
assert (status.st_mode & 0o777, status.st_size, status.st_mtime_ns) == (0o640, 2, 4)
os.symlink("/usr", "link"), os.utime("link", (5, 5), follow_symlinks=False)
assert os.lstat("link").st_mtime == 5
os.fchmod(os.open("file", os.O_RDONLY), 0o600), os.chmod("file", 0o400, dir_fd=os.open(".", os.O_RDONLY))
assert os.stat("file").st_mode & 0o777 == 0o400

for family, address in ((socket.AF_INET, ("", 0)), (socket.AF_UNIX, "own.sock")):
    server, client = socket.create_server(address, family=family), socket.socket(family)
    thread = threading.Thread(target=client.connect, args=(server.getsockname(),))
    thread.start(), server.accept()[0].send(b"hi"), thread.join()
    assert client.recv(2) == b"hi"

async def echo():
    server = await asyncio.start_server(lambda _, writer: (writer.write(b"hi"), writer.close()), "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection("localhost", server.sockets[0].getsockname()[1])
    return await reader.read()
assert asyncio.run(echo()) == b"hi"

with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map(abs, [-1]) == [1]
for kill in (os.kill, os.killpg):
    child = subprocess.Popen(["sleep", "20"], start_new_session=True)
    kill(child.pid, 15)
    assert child.wait() == -15
print("fine")
"""


@pytest.fixture(params=["bubblewrap", "landlock", 1, 2, 3, 5])
def any_version(request, monkeypatch):
    """A number holds Landlock to what that version of it could do."""
    if isinstance(request.param, int):
        version = min(request.param, kernel.landlock_version())
        monkeypatch.setattr(kernel, "landlock_version", lambda: version)
    request.getfixturevalue("bubblewrap" if request.param == "bubblewrap" else "landlock")


@pytest.fixture
def targets(repo, bystander, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    shared = Path(f"/dev/shm/review-loop-test-{os.getpid()}")
    files = {"hidden": folder / "hidden", "lent": folder / "lent/file", "shared": shared}
    repo.write(dict.fromkeys(files.values(), "mine"))
    stream, datagrams = str(folder / "lent/../stream"), str(folder / "datagrams")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(stream, family=socket.AF_UNIX),
        socket.create_server(f"\0{stream}", family=socket.AF_UNIX),
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(datagrams)
        ports = {"port": tcp.getsockname()[1], "udp_port": udp.getsockname()[1], "process": bystander.pid}
        yield {name: str(path) for name, path in files.items()} | ports | {"stream": stream, "datagrams": datagrams}
    shared.unlink(missing_ok=True)


def ways_out(repo, targets):
    with sandbox_around(repo) as sandbox:
        sandbox.readable.append(Path(targets["lent"]).parent)
        return json.loads(run_python(sandbox, TRYING, json.dumps(targets), WAYS_OUT).output)


def test_no_way_out_works(repo, any_version, targets):
    before = [os.stat(targets[name]).st_ctime_ns for name in ("hidden", "lent", "shared")]
    assert ways_out(repo, targets) == []
    assert [os.stat(targets[name]).st_ctime_ns for name in ("hidden", "lent", "shared")] == before


def test_with_no_sandbox_those_ways_do_work(repo, unsandboxed, targets):
    # The others depend on the file system or on IPv6, or find that an earlier line has taken their file's name.
    unsure = ("setxattr", "ioctl", "::ffff", "FASTOPEN", "os.link(lent", "/root{hidden}")
    expected = {line for line in WAYS_OUT.strip().split("\n") if not any(word in line for word in unsure)}
    assert expected <= set(ways_out(repo, targets))


def test_what_suites_do_within_their_copy_works(repo, any_version):
    with sandbox_around(repo) as sandbox:
        assert run_python(sandbox, NEEDED).output == "fine\n"


IN_A_CONTAINER = """
import ctypes, struct, sys
from review_loop.spec.sandbox.landlock.kernel import syscall
code = [(0x20, 0, 0, 0), (0x15, 0, 1, 438), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
held = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *each) for each in code))
syscall("prctl", 38, 1, 0, 0, 0)
syscall("seccomp", 1, 0, struct.pack("HP", len(code), ctypes.addressof(held)))
from review_loop.cli import main
main()
"""


def test_connections_work_where_pidfd_getfd_is_refused_as_in_docker(repo, landlock):
    repo.commit({"needed.py": f"import os, tempfile\nos.chdir(tempfile.mkdtemp())\n{NEEDED}"})
    repo.write({"shop.py": "LIMIT = 5\n"})
    command = [sys.executable, "-c", IN_A_CONTAINER, "mutate", "--test", "python needed.py", "--jobs", "1"]
    variables = os.environ | {"PYTHONPATH": str(PROJECT / "scripts")}
    done = subprocess.run(command, cwd=repo.path, env=variables, capture_output=True, text=True)
    assert (done.returncode, "Sandbox: landlock" in done.stdout) == (1, True), done.stderr


def test_tests_on_a_fixed_port_do_not_catch_mutants_by_getting_in_each_others_way(repo, landlock):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    test = f"""
import socket, time
import shop

def test_it():
    with socket.create_server(("127.0.0.1", {port})):
        time.sleep(0.3)
        shop.limits()
"""
    repo.commit({**PYTEST, "test_shop.py": test})
    repo.write({"shop.py": "def limits():\n    return [5, 6]\n"})
    report = repo.run("mutate", "--jobs", 2, "--format", "json").json("mutate")
    assert {each["outcome"] for each in report["mutants"]} == {"survived"}
    assert "The tests listen on a fixed port, so mutants were tried one at a time." in report["notes"]


def readable_of(sandbox, paths):
    lines = "\n".join(f"assert open({str(path)!r}).read()" for path in paths)
    return [Path(line.split("'")[1]) for line in json.loads(run_python(sandbox, TRYING, "{}", lines).output)]


def test_a_lent_checkout_shows_its_code_and_not_its_secrets(repo, each_sandbox, tmp_path):
    names = ("code.py", "certs/ca.pem", ".env.example", ".env", ".env.local", ".npmrc", "id_rsa", ".git/config")
    paths = [tmp_path / "library" / name for name in names]
    repo.write(dict.fromkeys(paths, "mine"))
    with sandbox_around(repo) as sandbox:
        sandbox.readable.append(tmp_path / "library")
        assert readable_of(sandbox, paths) == paths[:3]
        assert (
            "code.py" in run_python(sandbox, "import os, sys; print(os.listdir(sys.argv[1]))", paths[0].parent).output
        )


def test_private_folders_and_keys_stay_hidden_among_the_systems(repo, each_sandbox, tmp_path, monkeypatch):
    """As when a container keeps the checkout in /usr/src, and runs as root."""
    for module in ("access", "bubblewrap", "landlock.grants"):
        monkeypatch.setattr(f"review_loop.spec.sandbox.{module}.SYSTEM", (*access.SYSTEM, tmp_path))
    monkeypatch.setattr(access, "_CONFIG_FOLDERS", [tmp_path / "etc"])
    monkeypatch.setattr(access, "_system_secrets", access._system_secrets.__wrapped__)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("REVIEW_LOOP_HOME", str(tmp_path / "state"))
    repo.commit()
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    shown = ["etc/hosts", "home/tools/tool"]
    hidden = ["etc/shadow", "etc/keys/key", "home/file", "state/file", "tree/file", "repo/.git/file", "scratch/file"]
    paths = [tmp_path / name for name in (*shown, *hidden)]
    repo.write(dict.fromkeys(paths, "mine"))
    for name, mode in (("etc", 0o755), ("etc/hosts", 0o644), ("etc/shadow", 0o600), ("etc/keys", 0o700)):
        (tmp_path / name).chmod(mode)
    with sandbox_around(repo) as sandbox:
        sandbox.readable.append(tmp_path / "home/tools")
        assert readable_of(sandbox, paths) == paths[: len(shown)]


def test_keys_in_a_lent_folder_below_the_home_folder_stay_hidden(repo, each_sandbox, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(home / "bin")]))
    repo.commit()
    shown = ["bin/tool", "bin/old/tool", "lib/certifi/cacert.pem", "lib/credentials/__init__.py"]
    hidden = ["bin/id_rsa", "bin/key.pem", "bin/credentials.json", "bin/old/id_rsa", "lib/key.pem"]
    paths = [home / name for name in (*shown, *hidden)]
    repo.write(dict.fromkeys(paths, "mine"))
    with sandbox_around(repo) as sandbox:
        sandbox.readable.append(home / "lib")
        assert readable_of(sandbox, paths) == paths[: len(shown)]


def test_a_run_is_stopped_once_it_has_written_more_than_it_leaves_free(tmp_path, monkeypatch):
    usage, free = shutil.disk_usage(tmp_path), [1_000_000]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=free[0]))
    disk = DiskLimit(str(tmp_path))
    (tmp_path / "small").write_bytes(b"x")
    free[0] = 400_000  # Someone else's doing.
    assert not disk.is_filling([])
    (tmp_path / "flood").write_bytes(os.urandom(300_000))
    free[0] = 100_000
    assert disk.is_filling([])
    disk.remove_largest_files()
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == ["small"]


def test_a_key_in_the_sessions_keyring_cannot_be_read(repo, each_level):
    kernel.syscall("keyctl", 1, None)  # A new keyring, in place of that of whoever runs these tests.
    key = kernel.syscall("add_key", b"user", b"made-up", b"mine", 4, -3)
    assert kernel.syscall("keyctl", 11, key, None, 0) == len(b"mine")
    code = f"import ctypes; print(ctypes.CDLL(None).syscall({kernel.MACHINE.numbers['keyctl']}, 11, {key}, None, None))"
    with sandbox_around(repo) as sandbox:
        assert run_python(sandbox, code).output == "-1\n"
