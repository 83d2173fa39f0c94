"""Tests that misbehave. Each program here also ends by itself, should the sandbox fail."""

from sandboxed import eventually, run_python, running, sandbox_around

from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox.process import EndReason

# A grandchild in a session of its own, with no environment, that ignores SIGTERM.
DAEMON = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
ready, told = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        os.execve(sys.executable, [sys.executable, "-S", "-c", "import time; time.sleep(60)", sys.argv[1]], {})
    os._exit(0)
os.close(told)
os.read(ready, 1)
print("started", flush=True)
"""
FORKS = """
import os, time
for _ in range({count}):
    if not os.fork():
        break
{then}
time.sleep(20)
"""
CAPTURED = """
import os, tempfile, time
os.dup2((file := tempfile.TemporaryFile()).fileno(), 1)
print("x" * 3_000_000, flush=True)
time.sleep(5)
"""
MISBEHAVING = {
    "outlived by its child": (DAEMON + "sys.exit(3)", {}, EndReason.EXITED),
    "hangs": (DAEMON + "time.sleep(60)", {"seconds": 0.5}, EndReason.TIMEOUT),
    "floods": (DAEMON + "print('x' * 20_000_000); time.sleep(20)", {"output_mb": 1}, EndReason.OUTPUT),
    "floods a runner's capture file": (CAPTURED, {"output_mb": 1}, EndReason.OUTPUT),
    "forks": (FORKS.format(count=20, then=""), {"processes": 10}, EndReason.PROCESSES),
    "eats memory, a little in each child": (
        FORKS.format(count=3, then="kept = b'x' * 30_000_000"),
        {"memory_mb": 80},
        EndReason.MEMORY,
    ),
}


def test_a_test_that_misbehaves_is_ended_with_all_it_started_and_nothing_else(repo, each_level, bystander, tmp_path):
    with sandbox_around(repo) as sandbox:
        for name, (code, limits, ending) in MISBEHAVING.items():
            ended = run_python(sandbox, code, tmp_path / "ours", **limits)
            assert (ended.reason, ended.code) == (ending, 3 if ending == EndReason.EXITED else None), name
            assert len(ended.output) <= 1_000_000
            assert ended.output.startswith("started") or ending != EndReason.EXITED
            assert not running(tmp_path / "ours"), name
    assert bystander.poll() is None


def test_memory_that_is_only_reserved_or_is_shared_by_forks_does_not_count(repo, each_level):
    code = """
import mmap, os, time
reserved, shared = mmap.mmap(-1, 250_000_000), b"x" * 30_000_000
for _ in range(4):
    if not os.fork():
        break
time.sleep(0.5)
"""
    with sandbox_around(repo) as sandbox:
        assert run_python(sandbox, code, memory_mb=100)[:2] == (EndReason.EXITED, 0)


def test_files_that_bubblewrap_keeps_in_memory_count_as_memory(repo, bubblewrap):
    code = "import time\nfor _ in range(100): open('/dev/shm/big', 'ab').write(bytes(1_000_000))\ntime.sleep(20)"
    with sandbox_around(repo) as sandbox:
        assert run_python(sandbox, code, memory_mb=60).reason == EndReason.MEMORY


def test_a_crash_a_read_of_stdin_and_a_stop(repo, each_level):
    with sandbox_around(repo) as sandbox:
        assert run_python(sandbox, "import os; os.kill(os.getpid(), 9)").code == 137
        assert run_python(sandbox, "import os; os.write(1, b'\\xff' + os.read(0, 1))")[1:3] == (0, "\ufffd")
        with sandbox.start(["cat"], sandbox.copy.root, sandbox.environment(), Limits(seconds=30)) as process:
            process.stdin.write(b"hello\n")
            process.stdin.flush()
            assert process.stdout.readline() == b"hello\n"
            sandbox.stop()
            assert (process.stdout.read(), process.wait().reason) == (b"", EndReason.STOPPED)


def test_a_test_that_kills_its_parent_or_its_own_group_leaves_nothing(repo, unsandboxed, bystander, tmp_path):
    with sandbox_around(repo) as sandbox:
        for kill in ("os.kill(os.getppid(), 9)", "os.killpg(0, 9)"):
            code = f"import os, time\nif os.fork(): time.sleep(0.1); {kill}\nelse: os.setsid()\ntime.sleep(20)"
            assert run_python(sandbox, code, tmp_path / "ours").code == 137
            assert eventually(lambda: not running(tmp_path / "ours"), seconds=10)
    assert bystander.poll() is None


def test_a_missing_program_ends_alike_at_each_level(repo, each_level):
    with sandbox_around(repo) as sandbox:
        ended = sandbox.run(["no-such-program"], sandbox.copy.root, sandbox.environment(), Limits())
    assert ended.code == 127
    assert "no-such-program" in ended.output
