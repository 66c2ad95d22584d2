"""Times many moves in one call beside bare renames, and one small edit beside another build.

Usage: python3 bench/plans.py BATAS FOLDER [OTHER-BATAS]
FOLDER is where the files are made, and so chooses the disk.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from changes import Change, Server, bare, medians

TURNS = 5
FOLDERS = 10


def make_files(top: Path, count: int) -> list[tuple[str, str]]:
    """Makes the files, and gives the move that sorts each into one of a few folders."""
    for number in range(FOLDERS):
        (top / f"year-{number}").mkdir(parents=True)
    moves = [(f"file-{n}.txt", f"year-{n % FOLDERS}/file-{n}.txt") for n in range(count)]
    for name, _ in moves:
        (top / name).write_text(name)
    os.sync()
    return [(f"{top}/{old}", f"{top}/{new}") for old, new in moves]


def bare_moves(top: Path, count: int) -> float:
    moves = make_files(top, count)
    started = time.perf_counter()
    for old, new in moves:
        os.rename(old, new)
    os.sync()
    return time.perf_counter() - started


def batas_moves(batas: str, top: Path, count: int) -> tuple[float, float]:
    """Gives the seconds, and the server's peak memory in MiB."""
    moves = make_files(top, count)
    server = Server(batas, "--state-dir", f"{top}-state", top)
    steps = [{"op": "move", "path": old, "destination": new} for old, new in moves]
    seconds = server.request(
        "tools/call", {"name": "apply_changes", "arguments": {"changes": steps}}
    )
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    server.process.communicate()
    assert all(Path(new).read_text() == Path(old).name for old, new in moves)
    return seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024


def main(batas: str, work: Path, other: str | None) -> None:
    print("| Moves | Bare renames and one sync | `apply_changes` | Ratio | Peak memory |")
    print("|--:|--:|--:|--:|--:|")
    for count in [1_000, 10_000]:
        plain, own, peaks = [], [], []
        for turn in range(TURNS):
            plain.append(bare_moves(work / f"bare-{count}-{turn}", count))
            seconds, peak = batas_moves(batas, work / f"batas-{count}-{turn}", count)
            own.append(seconds)
            peaks.append(peak)
        a, b = statistics.median(plain) * 1000, statistics.median(own) * 1000
        print(f"| {count:,} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} | {max(peaks):.0f} MiB |")
    if other:
        files = work / "files"
        files.mkdir()
        this = Server(batas, "--state-dir", work / "this", files)
        that = Server(other, "--state-dir", work / "other", files)
        contenders: dict[str, Change] = {"bare": bare, "batas": this.change, "other": that.change}
        row = medians(contenders, files, "edit_file", 4 << 10)
        times = (f"{name} {median:.2f} ms" for name, median in zip(contenders, row, strict=True))
        print("\nOne edit of 4 KiB:", ", ".join(times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[2]) as scratch:
        main(sys.argv[1], Path(scratch).resolve(), next(iter(sys.argv[3:]), None))
