"""Planting bugs in the changed lines, to learn what the tests would notice.

There are two steps. The types are in `model`.

`plan.plan_plants(change, policy, patches=(), budget=inf) -> Plan` decides what to plant, and runs nothing. `patches`
are the reviewer's own plants, each a `patches.Patch(name, text)`.

`trial.try_plants(plan, change, policy, Options(...)) -> Trial` runs the tests against each plant, inside the fence.
One plan can be tried more than once: against the project's tests, and with `Options(checks={path: bytes})` against
only those extra test files. See `Options` for the rest; its `only` leaves out checks that fail. A red or flaky
baseline, or a canary that does not hold, leaves that package's plants untried, and raises `Failure` if it is so for
every package. An interruption returns the work done so far.

`render.mutate.missed_items` shows `Trial.missed()` as small diffs, and `render.mutate.mutant_json` gives one in JSON.
"""
