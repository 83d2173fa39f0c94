"""The pull-request bot, run from GitHub Actions (`command`) or as a GitHub App (`service`).

Start at `events`, which turns an event into tasks, and `handler`, which runs one.

The bot remembers nothing but its own comments. An event only says where to look, the facts are read from GitHub and
git every time, and a marker at the top of each comment holds what a later run needs. So a workflow run with an empty
disk and a service with a queue share one handler, and a task can be cut off anywhere and run again.
"""
