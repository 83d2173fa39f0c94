"""The sandbox for Linux where bubblewrap cannot run. It needs no namespace, so it also works inside a container.

Landlock decides which files can be opened, made and removed. It does not cover a file's mode, owner or times, and only
recent versions cover some sockets and signals. So a seccomp filter refuses what is left, or passes it to a broker
thread in the supervisor. The broker makes a permitted call itself, on a file it has already opened or an address it
has copied, so that nothing can change after the check.

    grants.py    the access rules as Landlock rules; the only module that runs in review-loop's own process
    start.py     starting a command under the rules and the filter
    seccomp.py   the filter
    broker.py    answering the calls that it passes on: metadata.py, sockets.py, shared_memory.py, processes.py

The rest runs in the supervisor, so it uses only the standard library and calls the kernel through ctypes.
"""
