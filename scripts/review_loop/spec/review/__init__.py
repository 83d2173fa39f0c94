"""The spec review: checks are written from the spec before the code is seen, then run, then tested with mutants.

    spec start    start.py numbers the requirements (requirements.py), and writes the brief (blind_workspace.py)
    spec seal     seal.py records the checks (checks.py), and what kept their writer blind (protection.py)
    spec run      run.py runs them on the head and on the base (checks_in_sandbox.py), then tries the mutants
    spec report   result.py gives each requirement a status (verdicts.py), and lists what to read (lines_to_read.py)

The "brief" is the instructions for whoever writes the checks; "blind" means without seeing the changed code.
session.py stores a review between commands. Start at `command.py`.
"""
