"""The door to the REST API."""
