"""Helpers that run in the tests' processes, on the project's own Python or Node.js. They import nothing of ours."""
