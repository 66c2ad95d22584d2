"""Measures documents and photos through the server. Run it with bench/documents."""

import argparse
import hashlib
import json
import re
import statistics
import subprocess
import tempfile
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image
from xlsxwriter import Workbook  # type: ignore[import-not-found, import-untyped, unused-ignore]

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
RUNS = 7


class Server:
    """One stdio connection."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.process = subprocess.Popen(
            [program, "--read-only", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.last_id = 0
        self.reply_bytes = 0
        client = {"name": "bench", "version": "1"}
        self.request(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        self.send({"method": "notifications/initialized"})

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        for line in self.process.stdout:
            reply = json.loads(line)
            if reply.get("id") == self.last_id:
                self.reply_bytes = len(line)
                return reply["result"]
        raise SystemExit("the server exited")

    def call(self, tool: str, **arguments: str | int) -> Any:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def pages(self, path: Path) -> Iterator[str]:
        """Nothing for a refused file."""
        cursor: dict[str, str] = {}
        while not (result := self.call("read_text_file", path=str(path), **cursor)).get("isError"):
            yield result["content"][0]["text"]
            if not result["structuredContent"].get("nextCursor"):
                return
            cursor = {"cursor": result["structuredContent"]["nextCursor"]}

    def resident_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024


@dataclass
class Comparison:
    path: Path
    words: int
    recovered: int
    seconds: float
    their_seconds: float


def words(text: str) -> Counter[str]:
    # The marks for raised and lowered text would part words that pdftotext runs together.
    return Counter(WORD.findall(unicodedata.normalize("NFKC", re.sub(r"[_^]", "", text))))


def distinct_pdfs(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*.pdf") if not path.is_symlink())
    return list({hashlib.sha256(path.read_bytes()).digest(): path for path in files}.values())


def compare(server: Server, path: Path) -> Comparison:
    start = time.perf_counter()
    ours = "".join(server.pages(path))
    middle = time.perf_counter()
    theirs = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=False).stdout
    end = time.perf_counter()
    expected = words(theirs.decode(errors="replace"))
    recovered = (expected & words(ours)).total()
    return Comparison(path, expected.total(), recovered, middle - start, end - middle)


def summary(name: str, files: list[Comparison]) -> str:
    count = sum(file.words for file in files)
    cells = [
        name,
        str(len(files)),
        f"{count:,}",
        f"{sum(file.recovered for file in files) / count:.1%}",
        f"{min(file.recovered / file.words for file in files):.1%}",
        f"{sum(file.seconds for file in files):.2f} s",
        f"{sum(file.their_seconds for file in files):.2f} s",
    ]
    return f"| {' | '.join(cells)} |"


def compare_pdfs(program: Path, corpus: Path) -> list[Comparison]:
    print("| Package | PDFs | Words | Recovered | Worst file | batas | `pdftotext` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    everything: list[Comparison] = []
    with Server(program, corpus) as server:
        for package in sorted(corpus.iterdir()):
            files = [compare(server, path) for path in distinct_pdfs(package)]
            files = [file for file in files if file.words]
            print(summary(f"`{package.name}`", files), flush=True)
            everything += files
    print(summary("All", everything), end="\n\n")
    short = [file for file in everything if file.recovered < 0.98 * file.words]
    slow = [file for file in everything if file.seconds > 2 * file.their_seconds]
    shares = (f"{file.path.name} ({file.recovered / file.words:.1%})" for file in short)
    ratios = (f"{file.path.name} ({file.seconds / file.their_seconds:.1f})" for file in slow)
    print(f"Under 98% of the words: {', '.join(shares) or 'none'}.")
    print(f"Over twice the time: {', '.join(ratios) or 'none'}.\n")
    return everything


def time_paging(program: Path, path: Path) -> None:
    times, pdf_pages = [], 0
    with Server(program, path.parent) as server:
        start = time.perf_counter()
        for page in server.pages(path):
            times.append(time.perf_counter() - start)
            pdf_pages += len(re.findall(r"^--- Page \d+ ---$", page, re.MULTILINE))
            start = time.perf_counter()
        memory = server.resident_mib()
    print(f"| First reply for a PDF of {pdf_pages:,} pages | {times[0]:.2f} s |")
    later = statistics.median(times[1:]) * 1000
    print(f"| Each of its {len(times) - 1} later replies, median | {later:.1f} ms |")
    print(f"| The server's resident memory after that | {memory:.1f} MiB |")


def time_part(program: Path, path: Path, label: str, tool: str, **arguments: str | int) -> None:
    """Each run has a new server, so nothing is cached."""
    times = []
    for _ in range(RUNS):
        with Server(program, path.parent) as server:
            start = time.perf_counter()
            result = server.call(tool, path=str(path), **arguments)
            times.append(time.perf_counter() - start)
        if result.get("isError"):
            raise SystemExit(f"{label} was refused: {result}")
    print(f"| {label}, median | {statistics.median(times):.2f} s |")


def make_workbook(path: Path, rows: int) -> None:
    """Sixteen columns, of which four are text in the table of shared strings, as Excel saves it."""
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Orders")
        for row in range(rows):
            texts = [f"Order {row}", f"Customer {row % 5000}", f"Town {row % 300}", "Paid"]
            sheet.write_row(row, 0, texts + [row * column % 9973 / 4 for column in range(1, 13)])


def time_parts(program: Path, pdf: Path, page: int, folder: Path, rows: int) -> None:
    time_part(program, pdf, f"Its page {page:,} as text", "read_text_file", pages=str(page))
    time_part(program, pdf, f"Its page {page:,} as a picture", "read_media_file", page=page)
    workbook = folder / "orders.xlsx"
    make_workbook(workbook, rows)
    label = f"The first rows of a workbook of {rows:,} by 16"
    time_part(program, workbook, label, "read_text_file", head=3)


def make_photo(path: Path) -> None:
    """Detail at two scales, so that it compresses like a camera's file; stored on its side."""
    size = (4000, 3000)
    grain = Image.effect_noise(size, 20)
    shapes = [Image.effect_noise((200, 150), 80).resize(size) for _ in range(3)]
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = Image.merge("RGB", [Image.blend(band, grain, 0.3) for band in shapes])
    photo.save(path, quality=92, exif=exif)


def time_photo(program: Path, folder: Path) -> None:
    path = folder / "photo.jpg"
    make_photo(path)
    times = []
    with Server(program, folder) as server:
        for _ in range(RUNS):
            start = time.perf_counter()
            result = server.call("read_media_file", path=str(path))
            times.append(time.perf_counter() - start)
            if result["content"][0]["type"] != "image":
                raise SystemExit(f"the photo was refused: {result}")
    size = path.stat().st_size / 1e6
    print(f"| A 12-megapixel JPEG of {size:.1f} MB, median | {statistics.median(times):.2f} s |")
    print(f"| Its whole reply | {server.reply_bytes / 1024:.0f} KiB |")


def time_start(program: Path, folder: Path) -> None:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        with Server(program, folder) as server:
            times.append(time.perf_counter() - start)
            memory = server.resident_mib()
    print(f"| Start to the `initialize` reply, median | {statistics.median(times) * 1000:.1f} ms |")
    print(f"| Resident memory then | {memory:.1f} MiB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batas", type=Path)
    parser.add_argument("corpus", type=Path, help="a folder of folders of PDFs")
    parser.add_argument("--page", type=int, default=2000, help="of the longest PDF")
    parser.add_argument("--rows", type=int, default=200_000, help="of the workbook")
    arguments = parser.parse_args()
    program = arguments.batas.resolve()
    files = compare_pdfs(program, arguments.corpus.resolve())
    print("| Measure | Result |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        time_start(program, Path(folder))
        longest = max(files, key=lambda file: file.words).path
        time_paging(program, longest)
        time_parts(program, longest, arguments.page, Path(folder), arguments.rows)
        time_photo(program, Path(folder))


if __name__ == "__main__":
    main()
