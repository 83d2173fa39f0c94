"""The program that stands between review-loop and a fenced command: it keeps the limits and ends all that is left.

It is a process of its own, in a session of its own, so that it still does so when review-loop is killed or suspended.
It starts once for each run, so it imports little of ours, and psutil only when the command lasts or leaves children.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

    from review_loop.spec.sandbox.disk_limit import DiskLimit

MARK = "REVIEW_LOOP_FENCE"  # In the environment of everything that a run starts, with a value that is the run's alone.
_TICK = 0.1
_GRACE = 0.3
_EXCESSES = ("memory", "output", "processes", "disk")
_PR_SET_CHILD_SUBREAPER = 36
_KEYCTL_JOIN_SESSION_KEYRING = 1
_JOB_EXTENDED_LIMITS = 9
_JOB_KILL_ON_CLOSE = 0x2000


def main(orders: dict[str, Any]) -> None:
    sys.path += orders["import_path"]
    from review_loop.spec.sandbox.disk_limit import DiskLimit

    wake, stopped, disk = threading.Event(), [], DiskLimit(os.getcwd())

    def stop(*_: object) -> None:
        stopped.append(True)

    signal.signal(signal.SIGTERM, stop)
    adopts = _adopt_orphans()
    _restrain()
    try:
        command = _launch(orders)
    except OSError as error:
        print(f"cannot run {orders['argv'][0]}: {error.strerror}", file=sys.stderr, flush=True)
        _report(orders, "exited", 127)
        return
    codes: list[int] = []
    threading.Thread(target=_reap, args=(command, codes, wake), daemon=True).start()
    deadline = time.monotonic() + (float("inf") if orders["seconds"] is None else orders["seconds"])
    ending = None
    try:
        while not ending:
            if wake.wait(_TICK):
                ending = "exited"
            elif stopped or _is_orphan(orders["parent"]):
                ending = "stopped"
            else:
                ending = "timeout" if time.monotonic() > deadline else _excess(orders, disk)
    finally:
        if not adopts or _has_children():
            _end_all(None if adopts else orders["mark"], 0 if ending in _EXCESSES else _GRACE)
    if ending == "disk":
        disk.free_up()
    _report(orders, ending, codes[0] if ending == "exited" else None)


def marked(mark: str) -> "list[psutil.Process]":
    """The processes of one run, for when their parentage is lost."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                found.append(process)
    return found


def _launch(orders: dict[str, Any]) -> "subprocess.Popen[bytes]":
    argv, kept = [*orders["wrapper"], *orders["argv"]], []
    if orders["ports"]:
        from review_loop.spec.sandbox import port_relay

        kept = [port_relay.serve()]
        inside = [orders["python"], "-I", "-S", port_relay.__file__, str(kept[0]), ",".join(map(str, orders["ports"]))]
        argv = [*orders["wrapper"], *inside, *orders["argv"]]
    environment = {**os.environ, MARK: orders["mark"]}
    if orders["landlock"]:
        from review_loop.spec.sandbox.landlock.start import start

        command = start(argv, orders["folder"], environment, orders["landlock"])
    else:
        command = subprocess.Popen(argv, cwd=orders["folder"], env=environment, pass_fds=kept, start_new_session=True)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # Or the command's closing of a pipe would not reach the other end.
        os.dup2(nowhere, stream)
    return command


def _reap(command: "subprocess.Popen[bytes]", codes: list[int], wake: threading.Event) -> None:
    if sys.platform == "win32":
        code = command.wait()
    else:
        while (ended := os.wait())[0] != command.pid:  # An adopted orphan would look alive until it is waited for.
            pass
        code = command.returncode = os.waitstatus_to_exitcode(ended[1])
    codes.append(code if code >= 0 else 128 - code)
    wake.set()


def _adopt_orphans() -> bool:
    """Make a child that daemonises ours still, where the system can. Says whether it stays among our children."""
    import ctypes

    if sys.platform == "win32":  # Whatever is in the job ends when this process does.
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job, limits = ctypes.c_void_p(kernel.CreateJobObjectW(None, None)), (ctypes.c_uint32 * 36)()
        limits[4] = _JOB_KILL_ON_CLOSE
        kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _restrain() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        from review_loop.spec.sandbox.landlock import kernel

        if kernel.MACHINE:  # No namespace keeps a process from the keys in the session's keyring, such as Kerberos's.
            with contextlib.suppress(OSError):
                kernel.syscall("keyctl", _KEYCTL_JOIN_SESSION_KEYRING, None)
    # If memory runs out between two looks at it, Linux takes the tests and not the user's editor.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "r+") as file:
        file.write("1000")


def _is_orphan(parent: int) -> bool:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().parent() is None or not psutil.pid_exists(parent)
    return os.getppid() != parent


def _excess(orders: dict[str, Any], disk: "DiskLimit") -> str | None:
    import psutil

    family = psutil.Process().children(recursive=True)
    if len(family) > orders["processes"]:
        return "processes"
    if any(_captured(each.pid) > orders["output"] for each in family):
        return "output"
    if disk.is_filling([each.pid for each in family]):
        return "disk"
    # Resident memory is quick to read but counts shared pages once for each fork, so it only raises the suspicion.
    left = orders["memory"] - (_in_memory_files(family[-1].pid) if orders["has_tmpfs"] and len(family) > 2 else 0)
    is_over = all(sum(_memory(each, exact) for each in family) > left for exact in (False, True))
    return "memory" if is_over else None


def _captured(pid: int) -> int:
    """A runner such as pytest sends a test's output to a file with no name, where a flood would fill the disk."""
    with contextlib.suppress(OSError):
        streams = (os.stat(f"/proc/{pid}/fd/{stream}") for stream in (1, 2))
        return max((each.st_size for each in streams if not each.st_nlink), default=0)
    return 0


def _in_memory_files(pid: int) -> int:
    """Inside bubblewrap, /tmp and /dev are kept in memory."""
    import shutil

    with contextlib.suppress(OSError):
        return sum(shutil.disk_usage(f"/proc/{pid}/root/{name}").used for name in ("tmp", "dev"))
    return 0


def _memory(process: "psutil.Process", exact: bool) -> int:
    import psutil

    with contextlib.suppress(psutil.Error):
        if exact and sys.platform == "linux":
            with contextlib.suppress(psutil.AccessDenied):
                return process.memory_full_info().pss
        return process.memory_info().rss
    return 0


def _has_children() -> bool:
    try:
        while sys.platform != "win32" and os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _end_all(mark: str | None, grace: float) -> None:
    import psutil

    patience, warned = time.monotonic() + grace, set()
    while time.monotonic() < patience + 30:  # One that is stuck in the kernel cannot be ended at all.
        family = {*psutil.Process().children(recursive=True), *(marked(mark) if mark else ())}
        if (not _has_children() or mark) and not family:
            return
        for process in family:
            with contextlib.suppress(psutil.Error):  # psutil also refuses an id that another process has taken over.
                if time.monotonic() >= patience:
                    _kill_with_group(process)
                elif process not in warned:
                    process.terminate()
        warned |= family
        time.sleep(0.01)


def _kill_with_group(process: "psutil.Process") -> None:
    """A whole group dies at once, so that forking cannot outrun us. It is ours: the command has its own session."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            group = os.getpgid(process.pid)
            if group != os.getpgrp() and process.is_running():
                os.killpg(group, signal.SIGKILL)
    process.kill()


def _take(path: str) -> Any:
    with open(path, "rb") as file:
        orders = json.load(file)
    os.unlink(path)
    return orders


def _report(orders: dict[str, Any], ending: str, code: int | None) -> None:
    with contextlib.suppress(FileNotFoundError), open(orders["report"], "w") as file:  # The copy may be gone.
        json.dump([ending, code], file)


if __name__ == "__main__":
    main(_take(sys.argv[1]))
