"""Times extraction, and a hostile glob, at one size and at ten times that.

Usage: python3 bench/archives.py BATAS FOLDER
FOLDER is where the files are made, and so chooses the disk.
"""

import base64
import io
import random
import resource
import statistics
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from changes import Server

TURNS = 3
Call = tuple[str, dict[str, Any]]


def extraction(paths: list[str]) -> Call:
    steps = [{"op": "extract", "path": path, "destination": "out"} for path in paths]
    return "apply_changes", {"changes": steps}


def many_steps(top: Path, scale: int) -> Call:
    with zipfile.ZipFile(top / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(2000 * scale):
            archive.writestr(f"docs/{number}.txt", f"member {number}\n")
    return extraction([f"a.zip/docs/{number * 20}.txt" for number in range(100 * scale)])


def compressed_tar(top: Path, scale: int) -> Call:
    source = random.Random(1)
    with tarfile.open(top / "a.tar.gz", "w:gz", compresslevel=1) as archive:
        # Not in the order of their names, as `tar` takes them from a folder.
        for number in source.sample(range(20 * scale), 20 * scale):
            content = base64.b64encode(source.randbytes(750_000))
            member = tarfile.TarInfo(f"data/{number}.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return extraction(["a.tar.gz"])


def unclosed_classes(_: Path, scale: int) -> Call:
    return "search_files", {"path": ".", "pattern": "[" + "[:" * 3000 * scale}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(batas: str, work: Path, make: Callable[[Path, int], Call], scale: int) -> float:
    """The median processor time of a server that answers the call, with its children's."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        top, times = Path(folder) / "files", []
        top.mkdir()
        tool, arguments = make(top, scale)
        for turn in range(TURNS):
            before = processor_seconds()
            server = Server(batas, "--state-dir", f"{folder}/state-{turn}", top)
            # The glob's answer is a refusal.
            with suppress(*([AssertionError] if tool == "search_files" else [])):
                server.request("tools/call", {"name": tool, "arguments": arguments})
            server.process.communicate()
            times.append(processor_seconds() - before)
            if tool != "search_files":
                (top / "out").rename(top / f"out-{turn}")
        return statistics.median(times)


def main(batas: str, work: Path) -> None:
    print("| Work | That size | Ten times that | Growth |")
    print("|---|--:|--:|--:|")
    for name, make in [
        ("An `extract` step for each of 100 members of 2,000", many_steps),
        ("Extract a `.tar.gz` of 20 MB", compressed_tar),
        ("A glob of 3,000 `[:`", unclosed_classes),
    ]:
        usual, large = (measure(batas, work, make, scale) for scale in (1, 10))
        print(f"| {name} | {usual:.2f} s | {large:.2f} s | {large / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
