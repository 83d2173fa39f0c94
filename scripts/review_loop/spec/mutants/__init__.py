"""Mutation testing of a change's new lines: small bugs are put in, one at a time, to see whether the tests notice.

    plan.py     decides which mutants to make, from operators/ and from the patches of `--plant`. It runs nothing.
    run.py      tries them, package by package, once the tests pass without them (baseline.py).

A mutant is tried by full_suite_tester.py, or under pytest by the quicker forking_tester.py. A "probe" is a statement
inserted to record that the tests reach a mutant's line (operators/probes.py). Start at `command.py`.
"""
