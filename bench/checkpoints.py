"""Times checkpoints of a folder beside a shadow Git repository, in turns."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from growth import room

TURNS = 11
HOOK_FILES = 5000
# Until its change time is this old, each side reads a file again.
SETTLING_SECONDS = 2


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    mebibytes: float


def run(*commands: list[str], given: bytes = b"") -> Cost:
    started, processor, memory = time.perf_counter(), 0.0, 0
    for command in commands:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert child.stdin
        child.stdin.write(given)
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        assert status == 0, command
        processor, memory = (
            processor + usage.ru_utime + usage.ru_stime,
            max(memory, usage.ru_maxrss),
        )
    return Cost(time.perf_counter() - started, processor, memory / 1024)


def cells(costs: list[Cost]) -> str:
    seconds, processor, memory = (statistics.median(column) for column in zip(*costs, strict=True))
    return f"{seconds:.3f} ({processor:.3f}) | {memory:.0f}"


def beside_git(program: str, top: Path, scratch: Path) -> None:
    state, shadow, probe = scratch / "state", scratch / "shadow", top / "changed-by-the-benchmark"
    git = ["git", f"--git-dir={shadow}", f"--work-tree={top}"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    sides = [
        [[program, "checkpoint", "--state-dir", str(state), str(top)]],
        [[*git, "add", "-A", "-f"], [*git, "write-tree"]],
    ]
    for path in top.rglob("*"):
        if path.is_file():
            path.read_bytes()
    print("| Seconds (of the processors) | batas | MiB | Git | MiB |\n|---|--:|--:|--:|--:|")
    print(f"| The first | {' | '.join(cells([run(*side)]) for side in sides)} |", flush=True)
    print(f"| Its room, MB | {room(state) / 1e6:.0f} | | {room(shadow) / 1e6:.0f} | |")
    os.sync()
    try:
        for name, changes in [("Nothing changed", False), ("One file changed", True)]:
            costs: list[list[Cost]] = [[], []]
            for turn in range(TURNS):
                if changes:
                    probe.write_text(f"{turn}\n")
                for side, own in zip(sides, costs, strict=True):
                    own.append(run(*side))
            print(f"| {name} | {' | '.join(map(cells, costs))} |", flush=True)
    finally:
        probe.unlink(missing_ok=True)


def hooks(program: str, top: Path, scratch: Path) -> None:
    small, state = scratch / "small", str(scratch / "small-state")
    files = [path for path in sorted(top.rglob("*")) if path.is_file()][:HOOK_FILES]
    for path in files:
        copy = small / path.relative_to(top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    time.sleep(SETTLING_SECONDS)
    run([program, "checkpoint", "--state-dir", state, str(small)])
    os.sync()
    costs: dict[str, list[Cost]] = {"PreToolUse": [], "PostToolUse": []}
    for turn in range(TURNS):
        call = {"tool_name": "Bash", "tool_use_id": str(turn), "tool_input": {"command": "make"}}
        for name, own in costs.items():
            event = json.dumps(
                {"session_id": "1", "cwd": str(small), "hook_event_name": name, **call}
            )
            own.append(
                run(
                    [program, "hook", "claude-code", "--state-dir", state, str(small)],
                    given=event.encode(),
                )
            )
            (small / "made").write_text(f"{turn}\n")
    listed = subprocess.check_output([program, "history", "--json", "--state-dir", state])
    assert [change["tool"] for change in json.loads(listed)] == ["shell"] * TURNS
    print(
        f"| A hook before a command, on {len(files):,} files | {cells(costs['PreToolUse'])} | | |"
    )
    print(f"| The hook after it, with one file changed | {cells(costs['PostToolUse'])} | | |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for suite in (beside_git, hooks):
            suite(sys.argv[1], Path(sys.argv[2]).resolve(), Path(folder))
