"""The test repos: building a scenario into a folder, and a walk through the loop on one."""
