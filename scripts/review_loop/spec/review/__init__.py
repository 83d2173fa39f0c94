"""The spec review: checks are written from the spec before the code is seen, then run, then tested with mutants.

    spec start    start.py numbers the requirements (requirements.py), and writes the brief (blind_workspace.py)
    spec seal     seal.py records the checks (checks.py), and what kept their writer blind (protection.py)
    spec run      run.py runs them on the head and on the base (run_checks.py), then tries the mutants
    spec report   result.py judges each requirement (judge.py), and lists what a person must read (lines_to_read.py)

session.py keeps a review between commands. Start at `command.py`.
"""
