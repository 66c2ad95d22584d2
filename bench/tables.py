"""Times grouped totals, and compares row counts and column totals. Run it with bench/tables."""

# mypy: disable-error-code="import-not-found, import-untyped"

import csv
import datetime
import io
import math
import os
import random
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb
import pandas
import xlsxwriter
from jobs_client import Client

HEADINGS = ["Date", "Ref", "Payee", "Category", "Quantity", "Amount"]
GROUPED = "SELECT Category, sum(Amount) FROM {} GROUP BY 1"
RUNS = 5

Totals = dict[str, float]
Summary = tuple[int, dict[int, float]]


def write_table(path: Path, count: int) -> None:
    dice, start = random.Random(count), datetime.date(2025, 1, 1)
    rows = (
        [
            str(start + datetime.timedelta(days=dice.randrange(365))),
            f"R{number}",
            f"Shop {dice.randrange(5000)}",
            f"Kind {dice.randrange(12)}",
            dice.randrange(1, 50),
            dice.randrange(-300_000, 300_000) / 100,
        ]
        for number in range(count)
    )
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerow(HEADINGS)
            csv.writer(file).writerows(rows)
        return
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([HEADINGS, *rows]):
            sheet.write_row(index, 0, row)


def rows_of(server: Client, path: Path, sql: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(server.call("query_table", path=str(path), sql=sql))))[1:]


def with_batas(server: Client, path: Path) -> Totals:
    return {kind: float(total) for kind, total in rows_of(server, path, GROUPED.format("t"))}


def with_pandas(_: Client, path: Path) -> Totals:
    is_csv = path.suffix == ".csv"
    table = pandas.read_csv(path) if is_csv else pandas.read_excel(path, engine="calamine")
    return dict(table.groupby("Category")["Amount"].sum())


def with_duckdb(_: Client, path: Path) -> Totals:
    return dict(duckdb.sql(GROUPED.format(f"read_csv('{path}')")).fetchall())


def peak_mib(server: Client, work: Callable[[], object]) -> float:
    """Of the confined process, looked at every few milliseconds."""
    worker, peak = threading.Thread(target=work), 0
    worker.start()
    while worker.is_alive():
        for children in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
            with suppress(OSError):
                for child in children.read_text().split():
                    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child}/status").read_text())
                    peak = max(peak, int(found[1]) if found else 0)
        time.sleep(0.003)
    return peak / 1024


def speed(server: Client) -> None:
    print("| Table | batas | Its memory | pandas | DuckDB |\n|---|--:|--:|--:|--:|")
    sizes = [(50_000, "csv"), (100_000, "csv"), (1_000_000, "csv"), (200_000, "xlsx")]
    for count, form in [*sizes, (5_400_000, "csv")]:
        path = server.top / f"{count}.{form}"
        write_table(path, count)
        ways = [with_batas, with_pandas] + [with_duckdb] * (form == "csv")
        times: list[list[float]] = [[] for _ in ways]
        for _ in range(RUNS if count <= 1_000_000 else 1):
            answers = []
            for way, own in zip(ways, times, strict=True):
                start = time.perf_counter()
                answers.append(way(server, path))
                own.append(time.perf_counter() - start)
            for answer in answers:
                assert all(abs(answer[kind] - total) < 0.01 for kind, total in answers[0].items())
        ours, *peers = (f"{statistics.median(own):.2f} s" for own in times)
        memory = peak_mib(server, lambda: with_batas(server, path))  # noqa: B023
        title = f"{count:,} rows, {form}, {path.stat().st_size / 2**20:.0f} MiB"
        print(f"| {title} | {ours} | {memory:.0f} MiB | {' | '.join(peers)} |", flush=True)
        path.unlink()


def summary_of(table: pandas.DataFrame) -> Summary:
    numbers = (index for index, kind in enumerate(table.dtypes) if kind.kind in "iuf")
    return len(table), {index: float(table.iloc[:, index].sum()) for index in numbers}


def differences(server: Client, path: Path) -> list[tuple[str, str]]:
    """For each peer, the kind of difference and its details."""
    try:
        described = server.call("query_table", path=str(path))
    except AssertionError as refusal:
        return [("batas refused", str(refusal)[-330:])]
    line = next(line for line in described.splitlines() if line.startswith("Columns: "))
    columns = re.findall(r'("(?:[^"]|"")*") (\w+)', line)
    numbers = {index: name for index, (name, kind) in enumerate(columns) if kind == "number"}
    sums = "".join(f", total({name})" for name in numbers.values())
    count, *totals = rows_of(server, path, f"SELECT count(*){sums} FROM t")[0]
    ours = dict(zip(numbers, map(float, totals), strict=True))
    remarks = " ".join(described.split("\nColumns: ")[0].splitlines()[1:])
    readers = {"pandas": pandas.read_csv, "DuckDB": lambda it: duckdb.read_csv(str(it)).df()}
    found = []
    for peer, read in readers.items():
        try:
            rows, theirs = summary_of(read(path))
        except Exception:
            found.append((f"{peer} failed", ""))
            continue
        same = (math.isclose(ours.get(at, math.nan), it, abs_tol=1e-6) for at, it in theirs.items())
        unlike = [
            at for at, is_same in zip(theirs, same, strict=True) if not is_same and theirs[at]
        ]
        if rows != int(count):
            found.append((f"{peer}: other rows", f"{count} for {rows}. {remarks}"))
        elif unlike:
            names = [" ".join(columns[at]) if at < len(columns) else "?" for at in unlike]
            found.append((f"{peer}: other totals", f"{names}. {remarks}"))
        else:
            found.append((f"{peer}: the same", ""))
    return found


def agreement(server: Client, sample: int | None, seed: int) -> None:
    paths, kinds = sorted(server.top.rglob("*.csv")), Counter[str]()
    for path in random.Random(seed).sample(paths, sample) if sample else paths:
        for kind, details in differences(server, path):
            kinds[kind] += 1
            if details:
                print(f"{path.relative_to(server.top)}: {kind}: {details[:400]}")
    print(*(f"{count:5} {kind}" for kind, count in sorted(kinds.items())), sep="\n")


def main(batas: str, mode: str, folder: str = "", sample: str = "0", seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(folder or f"{scratch}/work").resolve()
        os.makedirs(top, exist_ok=True)
        server = Client("batas", [batas, "--state-dir", f"{scratch}/state", str(top)], top)
        try:
            speed(server) if mode == "speed" else agreement(server, int(sample), int(seed))
        finally:
            server.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
