"""Stand-ins of every kind, saved as providers."""

import socket
from contextlib import ExitStack

from agents.gateway.providers import ModelSpec, save_provider
from tests.support.providers.server import ModelServer

BASE_PATHS = {"anthropic": "", "gemini": "/v1beta", "ollama": ""}
OWN_MODELS = {
    "ollama": [ModelSpec("qwen3:8b", context_tokens=40_000)],
    "openai_compatible": [ModelSpec("coder", None, 3, 15, 128_000)],
}


class Fleet(ExitStack):
    """While it is open, a connection to anything but its own servers is refused, and fails the test."""

    def __init__(self, organization, monkeypatch):
        super().__init__()
        self.organization = organization
        self.ports, self.strays = set(), []
        connect = socket.create_connection

        def connect_within_the_fleet(address, *arguments, **options):
            if address[0] != "127.0.0.1" or address[1] not in self.ports:
                self.strays.append(address)
                raise ConnectionRefusedError(f"{address} is not a stand-in")
            return connect(address, *arguments, **options)

        monkeypatch.setattr(socket, "create_connection", connect_within_the_fleet)

    def server(self):
        server = self.enter_context(ModelServer())
        self.ports.add(server.server_port)
        return server

    def closed_address(self):
        """A port of our own on which nothing listens."""
        unlistening = self.enter_context(socket.socket())
        unlistening.bind(("127.0.0.1", 0))
        self.ports.add(port := unlistening.getsockname()[1])
        return f"http://127.0.0.1:{port}/v1"

    def add(self, kind="openai_compatible", name=None, **fields):
        server = self.server()
        defaults = {
            "organization": self.organization,
            "base_url": server.root + BASE_PATHS.get(kind, "/v1"),
            "api_key": f"key-for-{name or kind}-0123456789",
            "models": OWN_MODELS.get(kind, ()),
        }
        server.provider = save_provider(name=name or kind, kind=kind, by_operator=True, **defaults | fields)
        return server
