"""Finding a project's tests, running them in the sandbox, and reading their results.

    for package in find_packages(change.head, paths, policy.config.tests):    # packages.py
        with SuiteWorkspace(change.head, package) as workspace:               # workspace.py; one for each thread
            workspace.canary()                                                # Do the tests load the copy's files?
            workspace.copy.write("src/cart.py", mutated)
            result = workspace.run(stop_at_first=True, seconds=10)            # results.py

languages/ has one file for each language, and base.py says what such a file provides. Any other test command goes to
shell_runner.py. Paths are always from the top of the repository, with `/`.
"""
