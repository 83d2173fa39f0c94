"""A pytest plugin that runs in the sandbox, and forks for each mutant so that pytest starts only once.

It runs under the project's interpreter: keep to Python 3.8, the standard library and pytest, and relative imports.
"""
