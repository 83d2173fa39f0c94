"""The process between review-loop and a sandboxed command: it enforces the limits, and kills whatever is left over.

It has its own session, so it keeps working if review-loop is killed or suspended. It starts for every run, without
site-packages, so it imports little of ours, and loads psutil only if the command runs long or leaves children.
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

MARK = "REVIEW_LOOP_FENCE"  # A variable set for all of a run's processes, with a value unique to the run.
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.3
_LIMIT_NAMES = ("memory", "output", "processes", "disk")
_PR_SET_CHILD_SUBREAPER = 36
_KEYCTL_JOIN_SESSION_KEYRING = 1
_JOB_EXTENDED_LIMITS = 9
_JOB_KILL_ON_CLOSE = 0x2000


def main(settings: dict[str, Any]) -> None:
    sys.path += settings["import_path"]
    from review_loop.spec.sandbox.disk_limit import DiskLimit

    exited, stopped, disk = threading.Event(), [], DiskLimit(os.getcwd())

    def stop(*_: object) -> None:
        stopped.append(True)

    signal.signal(signal.SIGTERM, stop)
    adopts = _adopt_orphans()
    _restrict_self()
    try:
        command = _launch(settings)
    except OSError as error:
        print(f"cannot run {settings['argv'][0]}: {error.strerror}", file=sys.stderr, flush=True)
        _write_report(settings, "exited", 127)
        return
    codes: list[int] = []
    threading.Thread(target=_reap, args=(command, codes, exited), daemon=True).start()
    deadline = time.monotonic() + (float("inf") if settings["seconds"] is None else settings["seconds"])
    reason = None
    try:
        while not reason:
            if exited.wait(_POLL_SECONDS):
                reason = "exited"
            elif stopped or _is_orphan(settings["parent"]):
                reason = "stopped"
            else:
                reason = "timeout" if time.monotonic() > deadline else _exceeded_limit(settings, disk)
    finally:
        if not adopts or _has_children():
            _kill_all(None if adopts else settings["mark"], 0 if reason in _LIMIT_NAMES else _GRACE_SECONDS)
    if reason == "disk":
        disk.remove_largest_files()
    _write_report(settings, reason, codes[0] if reason == "exited" else None)


def processes_marked(mark: str) -> "list[psutil.Process]":
    """Find one run's processes by their environment, for when they are no longer its descendants."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                found.append(process)
    return found


def _launch(settings: dict[str, Any]) -> "subprocess.Popen[bytes]":
    argv, kept = [*settings["wrapper"], *settings["argv"]], []
    if settings["ports"]:
        from review_loop.spec.sandbox import port_relay

        kept = [port_relay.serve()]
        ports = ",".join(map(str, settings["ports"]))
        inside = [settings["python"], "-I", "-S", port_relay.__file__, str(kept[0]), ports]
        argv = [*settings["wrapper"], *inside, *settings["argv"]]
    environment = {**os.environ, MARK: settings["mark"]}
    if settings["landlock"]:
        from review_loop.spec.sandbox.landlock.start import start

        command = start(argv, settings["folder"], environment, settings["landlock"])
    else:
        command = subprocess.Popen(argv, cwd=settings["folder"], env=environment, pass_fds=kept, start_new_session=True)
    devnull = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # Release our copies, so the other end sees when the command closes a pipe.
        os.dup2(devnull, stream)
    return command


def _reap(command: "subprocess.Popen[bytes]", codes: list[int], exited: threading.Event) -> None:
    if sys.platform == "win32":
        code = command.wait()
    else:
        while (ended := os.wait())[0] != command.pid:  # An adopted orphan would look alive until it is waited for.
            pass
        code = command.returncode = os.waitstatus_to_exitcode(ended[1])
    codes.append(code if code >= 0 else 128 - code)
    exited.set()


def _adopt_orphans() -> bool:
    """Keep control of children that daemonise. Return whether they also remain our descendants, as on Linux."""
    import ctypes

    if sys.platform == "win32":  # Whatever is in the job ends when this process does.
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job, limits = ctypes.c_void_p(kernel.CreateJobObjectW(None, None)), (ctypes.c_uint32 * 36)()
        limits[4] = _JOB_KILL_ON_CLOSE
        kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _restrict_self() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        from review_loop.spec.sandbox.landlock import kernel

        if kernel.MACHINE:  # Leave the session keyring, which no namespace hides and may hold Kerberos keys.
            with contextlib.suppress(OSError):
                kernel.syscall("keyctl", _KEYCTL_JOIN_SESSION_KEYRING, None)
    # If memory runs out between two polls, have Linux kill the tests and not the user's editor.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "r+") as file:
        file.write("1000")


def _is_orphan(parent: int) -> bool:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().parent() is None or not psutil.pid_exists(parent)
    return os.getppid() != parent


def _exceeded_limit(settings: dict[str, Any], disk: "DiskLimit") -> str | None:
    import psutil

    descendants = psutil.Process().children(recursive=True)
    if len(descendants) > settings["processes"]:
        return "processes"
    if any(_captured_bytes(each.pid) > settings["output"] for each in descendants):
        return "output"
    if disk.is_filling([each.pid for each in descendants]):
        return "disk"
    # Resident memory is quick to read but counts shared pages once for each fork, so it is only a first check.
    in_files = _tmpfs_bytes(descendants[-1].pid) if settings["has_tmpfs"] and len(descendants) > 2 else 0
    left = settings["memory"] - in_files
    is_over = all(sum(_memory(each, exact) for each in descendants) > left for exact in (False, True))
    return "memory" if is_over else None


def _captured_bytes(pid: int) -> int:
    """A runner such as pytest sends a test's output to a file with no name, where a flood would fill the disk."""
    with contextlib.suppress(OSError):
        streams = (os.stat(f"/proc/{pid}/fd/{stream}") for stream in (1, 2))
        return max((each.st_size for each in streams if not each.st_nlink), default=0)
    return 0


def _tmpfs_bytes(pid: int) -> int:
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


def _kill_all(mark: str | None, grace: float) -> None:
    import psutil

    kill_at, warned = time.monotonic() + grace, set()
    while time.monotonic() < kill_at + 30:  # Give up at last: a process stuck in the kernel cannot be killed.
        descendants = {*psutil.Process().children(recursive=True), *(processes_marked(mark) if mark else ())}
        if (not _has_children() or mark) and not descendants:
            return
        for process in descendants:
            with contextlib.suppress(psutil.Error):  # psutil also refuses an id that another process has taken over.
                if time.monotonic() >= kill_at:
                    _kill_with_group(process)
                elif process not in warned:
                    process.terminate()
        warned |= descendants
        time.sleep(0.01)


def _kill_with_group(process: "psutil.Process") -> None:
    """Kill the whole process group, so that forking cannot outrun us. The command's own session keeps that safe."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            group = os.getpgid(process.pid)
            if group != os.getpgrp() and process.is_running():
                os.killpg(group, signal.SIGKILL)
    process.kill()


def _read_and_delete(path: str) -> Any:
    with open(path, "rb") as file:
        settings = json.load(file)
    os.unlink(path)
    return settings


def _write_report(settings: dict[str, Any], reason: str, code: int | None) -> None:
    with contextlib.suppress(FileNotFoundError), open(settings["report"], "w") as file:  # The copy may be gone.
        json.dump([reason, code], file)


if __name__ == "__main__":
    main(_read_and_delete(sys.argv[1]))
