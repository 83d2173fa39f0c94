"""The one door to running code under review (R12).

    with Copy(snapshot) as copy:                       # copy.py: scratch files, outside the repository
        fence = Fence(copy)                            # fence.py
        ended = fence.run(["make", "test"], copy.root, fence.environment(), Limits(seconds=60))
        fence.isolation                                # isolation.py: which protections held

sandbox.py chooses among bubblewrap.py, landlock/ and seatbelt.py, each of which enforces a view (view.py) and must
first pass probe.py. Where none does, nothing runs without a person's consent (consent.py).

Most callers want `suites.bench.Bench`, which sets all this up for a project's tests. Give each thread its own copy.
"""
