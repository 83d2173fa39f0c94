"""`review-loop serve`: the bot as a GitHub App. Start at `server`.

A delivery goes from the webhook into an inbox (`database`), and a `worker` moves its tasks to the durable `queue` and
runs them. The inbox takes one INSERT, so the answer to GitHub never waits for DBOS. DBOS resumes only its own
executor's work, so each start takes a new id and holds a lease, and live workers take over from dead ones.
"""
