"""Risk from history: the score, and the past faults near a change."""
