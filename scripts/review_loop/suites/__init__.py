"""Finding a project's tests, running them inside the fence, and reading their results."""
