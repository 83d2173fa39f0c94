"""A network that holds nothing but loopback, for the hosts and the servers that they talk to."""

import contextlib
import ctypes
import os
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer

CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


class Loopback(contextlib.ExitStack):
    """A network namespace belongs to a thread, so one thread opens every socket and starts every process.

    Making one takes Linux and root. Elsewhere `isolated` is false, and the machine's own loopback is used.
    """

    def __init__(self):
        super().__init__()
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self.isolated = self._thread.submit(_isolate).result()

    def serve(self, handler):
        """Serve HTTP until this network is closed, and return the URL."""
        server = self.enter_context(self._thread.submit(ThreadingHTTPServer, ("127.0.0.1", 0), handler).result())
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def run(self, command, cwd, env):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self._thread.submit(
            subprocess.Popen, command, cwd=cwd, env=env, start_new_session=True, **options
        ).result()
        with process:
            try:
                out, err = process.communicate(timeout=180)
            except BaseException:
                os.killpg(process.pid, 9)
                raise
        return subprocess.CompletedProcess(command, process.returncode, out, err)


def _isolate():
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(CLONE_NEWNET):
        return False
    import fcntl

    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True
