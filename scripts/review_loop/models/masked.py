"""The door to every model: nothing is sent that has not been masked."""

from collections.abc import Sequence

from review_loop.masking import mask
from review_loop.models.model import Backend, Chat, Reply, Results, Setting


class MaskedBackend:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def chat(self, setting: Setting) -> Chat:
        def call(name: str, arguments: object) -> str:
            return mask(setting.call(name, arguments))

        return _MaskedChat(self._backend.chat(setting._replace(system=mask(setting.system), call=call)))

    def close(self) -> None:
        self._backend.close()


class _MaskedChat:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def send(self, texts: Sequence[str], results: Results, most_output: int) -> Reply:
        masked = [(call, mask(result)) for call, result in results]
        return self._chat.send(list(map(mask, texts)), masked, most_output)
