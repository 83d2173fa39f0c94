"""Whether a change has the approvals that its route asks for."""
