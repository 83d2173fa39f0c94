"""Syntax trees, and what is read from them. This code is shared: it asks a node's `language` for whatever differs."""
