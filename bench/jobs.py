"""Does each job on a fresh folder and a fresh server, checks the result, and prints a table."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from jobs_client import Client, Name
from jobs_list import JOBS, Job, files_in

NAMES: list[Name] = ["batas", "reference", "rust-mcp-filesystem"]


@dataclass
class Cost:
    calls: int
    bytes: int
    list_bytes: int

    def __str__(self) -> str:
        return f"{self.calls:,} | {self.bytes / 1000:,.1f}"


def run(job: Job, name: Name, batas: str, modules: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve() / "work"
        top.mkdir()
        job.make(top, modules)
        truth, before = job.truth(top), files_in(top)
        reference = modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
        command = {
            "batas": [batas, "--agent", "--state-dir", f"{scratch}/state"],
            "reference": ["node", str(reference)],
            "rust-mcp-filesystem": ["rust-mcp-filesystem", "--allow-write"],
        }[name]
        server = Client(name, [*command, str(top)], top)
        try:
            answer = job.solve(server)
        finally:
            server.close()
        after = files_in(top)
        is_right = after == truth if answer is None else answer == truth and after == before
        assert truth and is_right, f"{name} got {job.title!r} wrong: {str(answer)[:500]}"
        return Cost(server.calls, server.bytes, server.list_bytes)


def main(batas: str, modules: Path) -> None:
    print("KB are of requests and replies, and each job pays for the tool list once.\n")
    print("| Job | " + " | ".join(f"{name}: calls | KB" for name in NAMES) + " |")
    print("|---" * 7 + "|")
    table = {}
    for job in JOBS:
        table[job.title] = [run(job, name, batas, modules) for name in NAMES]
        print(f"| {job.title} | {' | '.join(map(str, table[job.title]))} |", flush=True)
    totals = [
        Cost(sum(c.calls for c in costs), sum(c.bytes for c in costs), costs[0].list_bytes)
        for costs in zip(*table.values(), strict=True)
    ]
    print(f"| **All** | {' | '.join(map(str, totals))} |")
    print(
        "| The tool list alone | "
        + " | ".join(f" | {c.list_bytes / 1000:.1f}" for c in totals)
        + " |"
    )

    ours, reference = totals[:2]
    print(f"\nbatas takes {ours.calls / reference.calls:.1%} of the reference's calls (target 10%)")
    print(f"and {ours.bytes / reference.bytes:.1%} of its bytes (target 20%).")
    for title, (ours, *peers) in table.items():
        for name, peer in zip(NAMES[1:], peers, strict=True):
            if ours.calls > peer.calls or ours.bytes > peer.bytes:
                is_list = ours.bytes - ours.list_bytes <= peer.bytes - peer.list_bytes
                cause = ", because of the tool list" if is_list and ours.calls <= peer.calls else ""
                print(f"Worse than {name}{cause}: {title}.")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
