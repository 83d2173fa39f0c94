"""Evidence about a change that comes from running code: `review-loop spec` and `review-loop mutate`.

    review/    the spec review: checks are written from the spec and sealed before the code is read
    mutants/   mutation testing of the changed lines
    runners/   finding a project's tests, running them and reading their results
    sandbox/   the only way to run code under review

Each imports only from those listed below it. Start at `review/command.py` or `mutants/command.py`.
"""
