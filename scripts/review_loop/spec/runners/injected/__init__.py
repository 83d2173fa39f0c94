"""Helpers that run among the tests, on the project's own Python or Node.js. They import nothing of ours."""
