"""`review-loop findings`: recording an agent's findings, and accepting or overriding one."""
