"""A stdio client that counts what a model would pay for."""

import json
import subprocess
from pathlib import Path
from typing import Any, Literal

Name = Literal["batas", "reference", "rust-mcp-filesystem"]


class Client:
    """Counts tool calls, and the bytes of every request and reply from the tool list on."""

    def __init__(self, name: Name, command: list[str], top: Path) -> None:
        self.name, self.top = name, top
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.calls = self.bytes = self.last_id = 0
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        instructions = self.request("initialize", hello).get("instructions") or ""
        self.send({"method": "notifications/initialized"})
        self.bytes = len(instructions.encode())
        self.request("tools/list", {})
        self.list_bytes = self.bytes

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"
        self.bytes += len(line)
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while "method" in (reply := json.loads(line := self.process.stdout.readline())):
            pass
        self.bytes += len(line)
        result: dict[str, Any] = reply.get("result", {"isError": True})
        assert not result.get("isError"), f"{self.name}: {str(params)[:300]} gave {reply}"
        return result

    def result(self, tool: str, **arguments: Any) -> dict[str, Any]:
        self.calls += 1
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool: str, **arguments: Any) -> str:
        """The text of all pages. Each page is a call."""
        text = ""
        while True:
            result = self.result(tool, **arguments)
            text += str(result["content"][0]["text"])
            arguments["cursor"] = result.get("structuredContent", {}).get("nextCursor")
            if not arguments["cursor"]:
                return text

    def path(self, relative: str) -> str:
        """The shortest spelling that this server takes."""
        return str(self.top / relative) if self.name == "rust-mcp-filesystem" else relative

    def relative(self, path: str) -> str:
        return path.strip().removeprefix(f"{self.top}/")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
