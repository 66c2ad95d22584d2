"""Times a read, a search and the start with and without a stage, in turns."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs_client import Client

CHANGES = 10_000
TURNS = 15
READS_IN_A_TURN = 200
LARGEST_FILE = 64 << 10
ABSENT = "no_file_holds_this_word"


def is_small_text(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_FILE:
        return False
    return path.suffix in {".c", ".h", ".rs", ".py"} and path.read_bytes().isascii()


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def main() -> None:
    program, top = sys.argv[1], Path(sys.argv[2]).resolve()
    changes = int(sys.argv[3]) if len(sys.argv) > 3 else CHANGES
    files = [str(path) for path in sorted(top.rglob("*")) if is_small_text(path)]
    if len(files) < 2 * changes:
        sys.exit(f"{top} has {len(files)} small source files, and {2 * changes} are needed")
    spread = files[:: len(files) // (2 * changes)]
    staged, untouched = spread[0::2][:changes], spread[1::2][:changes]

    with tempfile.TemporaryDirectory() as state:

        def serve(*flags: str) -> Client:
            return Client("batas", [program, "--state-dir", state, *flags, str(top)], top)

        def start(*flags: str) -> None:
            client = serve(*flags)
            client.call("read_text_file", path=untouched[0])
            client.close()

        def read(client: Client, paths: list[str]) -> None:
            for path in paths[:: max(1, len(paths) // READS_IN_A_TURN)]:
                client.result("read_text_file", path=path)

        def search(client: Client) -> None:
            client.call("grep_files", path=str(top), pattern=ABSENT)

        plain, staging = serve(), serve("--stage")
        for path in staged:
            staging.call("append_file", path=path, content="// staged\n")
        rows: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
            "Reads of other files": (
                lambda: read(plain, untouched),
                lambda: read(staging, untouched),
            ),
            "Reads of staged files": (lambda: read(plain, staged), lambda: read(staging, staged)),
            "A search": (lambda: search(plain), lambda: search(staging)),
            "Start and first read": (start, lambda: start("--stage")),
        }
        print(f"| Median, ms | No stage | {changes} staged changes | Ratio |\n|---|--:|--:|--:|")
        for name, pair in rows.items():
            turns = [[milliseconds(work) for work in pair] for _ in range(TURNS)]
            without, within = (statistics.median(side) for side in zip(*turns, strict=True))
            print(f"| {name} | {without:.1f} | {within:.1f} | {within / without:.2f} |")
        plain.close()
        staging.close()


if __name__ == "__main__":
    main()
