"""Times history and the stage at the usual size and at ten times that, and weighs what is kept."""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs_client import Client

TURNS = 3
EDITS = 20

# Gets a folder ready, and gives the part that is timed.
Work = Callable[[Client, int], Callable[[], None]]


def words(seed: int, size: int) -> str:
    """Lines of made-up words, which compress about as well as prose."""
    chance = random.Random(seed)
    known = [
        "".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(4000)
    ]
    lines = (" ".join(chance.choices(known, k=10)) + "\n" for _ in range(size // 30))
    return "".join(lines)[: size - 1] + "\n"


def writes(client: Client, count: int) -> Callable[[], None]:
    def work() -> None:
        for number in range(count):
            client.result("write_file", path=f"{number}.txt", content="text\n")

    return work


def undos(client: Client, count: int) -> Callable[[], None]:
    writes(client, count)()

    def work() -> None:
        for _ in range(count):
            client.result("undo_change")

    return work


def appends(client: Client, count: int) -> Callable[[], None]:
    text = words(1, count * 1024)

    def work() -> None:
        for start in range(0, len(text), 1024):
            client.result("append_file", path="log.txt", content=text[start : start + 1024])

    return work


def edits(client: Client, count: int) -> Callable[[], None]:
    parts = (f"<{part}>\n{words(part, 1_000_000 // count)}" for part in range(count))
    (client.top / "large.txt").write_text("".join(parts))

    def work() -> None:
        for part in range(count):
            edit = {"oldText": f"<{part}>\n", "newText": f"<{part}> edited\n"}
            client.result("edit_file", path="large.txt", edits=[edit])

    return work


def room(state: Path) -> int:
    """Bytes on the disk, with the room that is kept free for a full one."""
    return sum(path.lstat().st_blocks * 512 for path in state.rglob("*") if path.is_file())


def measure(program: str, flags: list[str], prepare: Work, count: int) -> tuple[float, float]:
    """Seconds, and megabytes in the state folder."""
    with tempfile.TemporaryDirectory() as scratch:
        top, state = Path(scratch, "files"), Path(scratch, "state")
        top.mkdir()
        client = Client("batas", [program, "--state-dir", str(state), *flags, str(top)], top)
        work = prepare(client, count)
        os.sync()
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
        client.close()
        return seconds, room(state) / 1e6


def main(program: str) -> None:
    rows: list[tuple[str, list[str], Work, int]] = [
        ("staged writes in one folder", ["--stage"], writes, 500),
        ("bare undos", [], undos, 100),
        ("staged bare undos", ["--stage"], undos, 100),
        ("staged appends of 1 KB", ["--stage"], appends, 100),
    ]
    print("| Work | Seconds | Ten times as many | Ratio | MB kept | Ten times as many |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, flags, prepare, count in rows:
        turns = [
            [measure(program, flags, prepare, n) for n in (count, 10 * count)] for _ in range(TURNS)
        ]
        usual, tenfold = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
        kept = " | ".join(f"{megabytes:.1f}" for _, megabytes in turns[0])
        print(
            f"| {count} {name} | {usual:.2f} | {tenfold:.2f} | {tenfold / usual:.1f} | {kept} |",
            flush=True,
        )
    seconds, megabytes = measure(program, [], edits, EDITS)
    print(f"| {EDITS} edits of a 1 MB file | {seconds:.2f} | | | {megabytes:.1f} | |")


if __name__ == "__main__":
    main(sys.argv[1])
