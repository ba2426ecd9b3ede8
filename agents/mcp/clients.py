"""What to paste into each client. None of it holds the token, so it can be shared or committed."""

import json
import shlex
from dataclasses import dataclass

VARIABLE = "QUAD_TOKEN"


@dataclass(frozen=True)
class Client:
    name: str
    file: str  # Empty for a command.
    text: str
    asks_for_token: bool = False

    @property
    def rows(self) -> int:
        return self.text.count("\n") + 1


def clients_of(address: str) -> list[Client]:
    cursor = {"url": address, "headers": {"Authorization": f"Bearer ${{env:{VARIABLE}}}"}}
    vs_code = {"type": "http", "url": address, "headers": {"Authorization": "Bearer ${input:quad-token}"}}
    prompt = {"type": "promptString", "id": "quad-token", "description": "Your QUAD API token", "password": True}
    header = f'--header "Authorization: Bearer ${VARIABLE}"'
    return [
        Client("Claude Code", "", f"claude mcp add --transport http --scope user quad {shlex.quote(address)} {header}"),
        Client(
            "Codex",
            "~/.codex/config.toml",
            f'[mcp_servers.quad]\nurl = {json.dumps(address)}\nbearer_token_env_var = "{VARIABLE}"',
        ),
        Client("Cursor", "~/.cursor/mcp.json", json.dumps({"mcpServers": {"quad": cursor}}, indent=2)),
        Client(
            "VS Code",
            ".vscode/mcp.json",
            json.dumps({"servers": {"quad": vs_code}, "inputs": [prompt]}, indent=2),
            asks_for_token=True,
        ),
    ]
