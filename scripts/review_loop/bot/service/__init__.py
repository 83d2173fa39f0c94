"""The bot as a GitHub App: a webhook, an inbox, and a durable queue whose tasks go to the one handler."""
