"""The review panel: models read a change, a validator checks their findings, and code works out the verdict.

Start with `review.py` for the records, `start.py` for planning a run and `engine.py` for running it. `command.py` is
`review-loop review`; `findings/`, `ledger/` and `subagents/` hold the `findings`, `ledger` and `panel` commands.
"""
