"""`serve`: the webhook, and the queue behind it."""
