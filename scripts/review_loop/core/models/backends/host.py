"""The sub-agents of the agent that runs the skill. They fetch their work with `review-loop panel`."""

from review_loop.core.models.backend import Backend, environment_value


class HostBackend(Backend):
    def default_family(self) -> str | None:
        in_claude, in_codex = bool(environment_value("CLAUDECODE")), bool(environment_value("CODEX_THREAD_ID"))
        if in_claude == in_codex:  # With both set, one host started the other, and we cannot tell which.
            return None
        return "anthropic" if in_claude else "openai"


BACKEND = HostBackend()
