"""The work behind the scripts in hooks/, which Claude Code and Codex run around an agent's tool calls.

Start at `tool_call`, which decides on each call. It shows lessons before an edit (`lessons`), hides changed code until
a spec review is sealed (`hidden_reads`), and checks that a why is what a person typed (`own_words`).
`around_command` shows lessons after a shell command has edited code.

This runs on whichever `python3` the host finds, from 3.9, with only the standard library. It catches an agent's
mistakes, but is not a sandbox: a program can read any file without naming it.
"""
