"""The only way to run code under review (rule R12 in ARCHITECTURE.md). JSON output calls the sandbox the `fence`.

    with ScratchCopy(snapshot) as copy:      # scratch_copy.py: the files, outside the repository
        sandbox = Sandbox(copy)              # sandbox.py
        result = sandbox.run(["make", "test"], copy.root, sandbox.environment(), Limits(seconds=60))

backends.py chooses among bubblewrap.py, landlock/ and seatbelt.py. Each enforces the same rules (access.py), and must
first pass probe.py. supervisor.py enforces the limits. To run a project's tests, use `runners.workspace` instead.
"""
