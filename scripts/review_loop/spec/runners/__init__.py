"""Finding a project's tests, running them inside the fence, and reading their results.

    found = find_packages(change.head, paths, policy.config.tests, command)    # packages.py; `command` is --test
    for package in found.packages:                                             # found.untested: files with no tests
        with Bench(change.head, package) as bench:                             # bench.py; one for each thread
            bench.canary()                                                     # Are package.files run from the copy?
            baseline = bench.run()                                             # results.py
            bench.write("src/cart.py", planted)
            result = bench.run(ids=[case.id for case in baseline.cases[:3]], stop_at_first=True, seconds=10)
            bench.restore()
            bench.isolation.summary                                            # Which protections held.

Paths are always from the top of the repository, with `/`. A package found on the head also serves for a bench on the
base. Open several benches at once only if `package.parallel`. `describe(snapshot, package)`, in describe.py, says how
tests are written and run, and needs no bench. Whatever cannot be set up raises `Failure`, with the fix.

runners/ knows each runner's command line and report, toolchains/ finds installed programs and dependencies, and inside/
holds the helpers that run among the tests.
"""
