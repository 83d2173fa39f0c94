"""The review panel: who reads what, what they found, and what held up."""
