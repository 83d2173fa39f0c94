"""The router: how much review a change needs, from whom, and what to read first.

Start at `command.py`. It loads the change and the policy (`load.py`) and gathers the facts (`facts.py`), and then
`decide.py` works out the route as a pure function of those three.

- `signals/` finds what is risky in the diff itself.
- `history/` indexes past commits, and `risk/` scores a change against that index.
- `backtest/` replays history to measure the score.
- `gate/` checks that a change has the approvals that its route asks for.
"""
