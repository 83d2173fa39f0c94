"""The router: how much review a change needs, from whom, and what to read first.

**`decide_level.py` sets the final level**: the highest among the reasons from the floor, the lessons, the signals and
history. `command.py` gives it the change and the policy (`load.py`) and the facts (`facts.py`). It returns a `Route`
(`result.py`), which `report.py` and `document.py` print.

- `signals/` finds what is risky in the diff itself.
- `history/` indexes past commits, `risk/` scores a change against them, and `backtest/` measures that score.
- `gate/` checks that a change has the approvals that its route asks for.
"""
