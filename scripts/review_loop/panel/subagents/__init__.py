"""`review-loop panel`: how the host's own sub-agents work as members of the panel."""
