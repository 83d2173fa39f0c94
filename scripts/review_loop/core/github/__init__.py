"""The client for GitHub's REST API (`api`), and finding a clone's repository and token on GitHub (`remote`)."""
