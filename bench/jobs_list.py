"""Each job: the shortest solution that we found for each server, and the truth from the disk.

A solution learns about the folder only through its client. It may know what the person asking
would, such as the name of a function, and it never makes a call that fails.
"""

import base64
import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

import jobs_books as books
import jobs_folders as folders
from jobs_client import Client

Files = dict[str, bytes]
Key = TypeVar("Key", bound=Hashable)
OLD_NAME, NEW_NAME = "checkStrictMode", "reportStrictMode"
NEW_FILES = {
    f"site/{folder}/{name}.txt": f"The {name} of {folder}.\n"
    for folder in ["docs", "src", "src/parts", "tests"]
    for name in ["first", "second", "third"]
}


@dataclass
class Job:
    title: str
    make: Callable[[Path, Path], None]
    solve: Callable[[Client], object]
    # From the folder before the job: the answer or, for a job that gives none, the files after it.
    truth: Callable[[Path], object]


def files_in(top: Path) -> Files:
    return {str(p.relative_to(top)): p.read_bytes() for p in top.rglob("*") if p.is_file()}


def grouped(pairs: Iterable[tuple[Key, str]]) -> dict[Key, list[str]]:
    groups: dict[Key, list[str]] = defaultdict(list)
    for key, path in pairs:
        groups[key].append(path)
    return groups


def rows(server: Client, **arguments: object) -> list[list[str]]:
    lines = server.call("find_files", **arguments).splitlines()
    return [server.relative(line).split("\t") for line in lines]


def search(server: Client, names: str, **arguments: object) -> list[str]:
    """The paths at any depth whose name matches a glob."""
    pattern = names if server.name == "rust-mcp-filesystem" else f"**/{names}"
    found = server.call("search_files", path=server.path("."), pattern=pattern, **arguments)
    return [server.relative(line) for line in found.splitlines()]


def listed(server: Client) -> list[str]:
    lines = server.call("list_directory", path=server.path(".")).splitlines()
    return [line.split(" ", 1)[1] for line in lines]


def modified(server: Client, path: str) -> time.struct_time:
    info = server.call("get_file_info", path=server.path(path))
    return time.strptime(info.split("modified: ")[1][:24], "%a %b %d %Y %H:%M:%S")


def rounded_sizes(server: Client, folder: str = ".") -> dict[str, float]:
    """Of every file below a folder. One listing for each folder is cheaper than asking for each."""
    sizes: dict[str, float] = {}
    for line in server.call("list_directory_with_sizes", path=server.path(folder)).splitlines():
        match line.split():
            case ["[DIR]", name]:
                sizes |= rounded_sizes(server, str(Path(folder, name)))
            case ["[FILE]", name, number, unit]:
                sizes[str(Path(folder, name))] = float(number) * {"B": 1, "KB": 1024}[unit]
    return sizes


def read_all(server: Client, paths: list[str]) -> dict[str, str]:
    is_peer = server.name == "rust-mcp-filesystem"
    tool = "read_multiple_text_files" if is_peer else "read_multiple_files"
    spelled = [server.path(path) for path in paths]
    text = "\n---\n" + server.call(tool, paths=spelled)
    parts = re.split("\n---\n(?:" + "|".join(map(re.escape, spelled)) + "):\n", text)[1:]
    return {path: part.removesuffix("\n") for path, part in zip(paths, parts, strict=True)}


def hits(server: Client, word: str) -> set[tuple[str, int]]:
    """The path and number of each line of TypeScript that holds a word."""
    if server.name == "reference":
        texts = read_all(server, search(server, "*.ts"))
        return lines_with(word, texts)
    if server.name == "batas":
        text = server.call("grep_files", pattern=word, include=["*.ts"])
    else:
        here = server.path(".")
        query = f"(?-i){word}"
        text = server.call(
            "search_files_content", path=here, pattern="*.ts", query=query, is_regex=True
        )
    found, path = set(), ""
    for line in filter(None, text.splitlines()):
        if number := re.match(r" *(\d+):", line):
            found.add((path, int(number[1])))
        else:
            path = server.relative(line)
    return found


def lines_with(word: str, texts: dict[str, str]) -> set[tuple[str, int]]:
    numbered = ((path, enumerate(text.split("\n"), 1)) for path, text in texts.items())
    return {(path, number) for path, lines in numbered for number, line in lines if word in line}


def move_by_pattern(server: Client, dry_run: bool = False, **step: str) -> None:
    server.call("apply_changes", changes=[{"op": "move", **step}], dryRun=dry_run)


def move_into(server: Client, groups: dict[str, list[str]]) -> None:
    for folder, paths in groups.items():
        server.call("create_directory", path=server.path(folder))
        for path in paths:
            destination = server.path(f"{folder}/{Path(path).name}")
            server.call("move_file", source=server.path(path), destination=destination)


def tidy_by_year(server: Client) -> None:
    if server.name == "batas":
        move_by_pattern(server, path=".", pattern="*", destination="{modified:%Y}/")
        return
    years = [(str(modified(server, path).tm_year), path) for path in listed(server)]
    move_into(server, grouped(years))


def tidied(top: Path) -> Files:
    return {
        f"{time.gmtime((top / path).stat().st_mtime).tm_year}/{path}": content
        for path, content in files_in(top).items()
    }


def month_taken(photo: bytes) -> str:
    year, month = re.findall(rb"(\d{4}):(\d\d):15 ", photo)[0]
    return f"Sorted/{year.decode()}/{month.decode()}"


def sort_photos(server: Client) -> None:
    """batas looks first, with a dry run. The others have to fetch each photo to learn its date."""
    if server.name == "batas":
        for dry_run in [True, False]:
            destination = "Sorted/{taken:%Y/%m}/"
            move_by_pattern(
                server, dry_run, path="Pictures", pattern="*.jpg", destination=destination
            )
        return
    months = []
    for path in search(server, "*.jpg"):
        photo = server.result("read_media_file", path=server.path(path))["content"][0]["data"]
        months.append((month_taken(base64.b64decode(photo)), path))
    move_into(server, grouped(months))


def photos_sorted(top: Path) -> Files:
    photos = files_in(top).items()
    return {f"{month_taken(photo)}/{Path(path).name}": photo for path, photo in photos}


def gather_leftovers(server: Client) -> None:
    if server.name == "batas":
        move_by_pattern(server, path=".", pattern="*.tmp", destination="Trash/")
    else:
        move_into(server, {"Trash": search(server, "*.tmp")})


def gathered(top: Path) -> Files:
    return {
        f"Trash/{Path(path).name}" if path.endswith(".tmp") else path: content
        for path, content in files_in(top).items()
    }


def sets(groups: Iterable[list[str]]) -> set[frozenset[str]]:
    return {frozenset(group) for group in groups if len(group) > 1}


def peer_duplicates(server: Client) -> list[list[str]]:
    text = server.call("find_duplicate_files", root_path=server.path("."))
    groups = re.split(r"Duplicated Group \d+:", text)[1:]
    return [[server.relative(line) for line in group.split()] for group in groups]


def find_duplicates(server: Client) -> object:
    if server.name == "batas":
        groups = server.call("find_files", duplicates=True).split("\n\n")
        return sets([server.relative(row).split("\t")[0] for row in g.splitlines()] for g in groups)
    if server.name == "rust-mcp-filesystem":
        return sets(peer_duplicates(server))
    alike = sets(grouped((size, path) for path, size in rounded_sizes(server).items()).values())
    blobs = (
        (server.result("read_media_file", path=path)["content"][0]["resource"]["blob"], path)
        for group in alike
        for path in group
    )
    return sets(grouped(blobs).values())


def duplicates(top: Path) -> object:
    return sets(grouped((content, path) for path, content in files_in(top).items()).values())


def largest(sizes: dict[str, float], count: int) -> list[str]:
    return sorted(sizes, key=lambda path: -sizes[path])[:count]


def by_top_folder(sizes: dict[str, float]) -> dict[str, float]:
    groups = grouped((path.split("/")[0], path) for path in sizes)
    return {folder: sum(sizes[path] for path in paths) for folder, paths in groups.items()}


def true_sizes(top: Path) -> dict[str, float]:
    return {path: len(content) for path, content in files_in(top).items()}


def largest_folders(server: Client) -> object:
    if server.name == "batas":
        found = rows(server, type="directory", pattern="./*", sortBy="size", limit=3)
        return [path for path, *_ in found]
    if server.name == "reference":
        return largest(by_top_folder(rounded_sizes(server)), 3)
    sizes = {
        name: server.call(
            "calculate_directory_size", root_path=server.path(name), output_format="bytes"
        )
        for name in listed(server)
    }
    return largest({name: float(size) for name, size in sizes.items()}, 3)


def largest_files(server: Client) -> object:
    if server.name == "batas":
        return [path for path, *_ in rows(server, sortBy="size", limit=10)]
    if server.name == "reference":
        return largest(rounded_sizes(server), 10)
    # A lucky guess at a size that few files pass.
    large = search(server, "*.dat", min_bytes=55_000)
    infos = {path: server.call("get_file_info", path=server.path(path)) for path in large}
    return largest({path: float(info.split()[1]) for path, info in infos.items()}, 10)


def changed_this_week(server: Client) -> object:
    if server.name == "batas":
        return {path for path, *_ in rows(server, modifiedAfter="7d")}
    since = time.localtime(time.time() - 7 * folders.DAY)[:6]
    files = [path for path in search(server, "*") if Path(path).suffix]
    return {path for path in files if modified(server, path)[:6] > since}


def recent(top: Path) -> object:
    since = time.time() - 7 * folders.DAY
    return {path for path in files_in(top) if (top / path).stat().st_mtime > since}


def first_look(server: Client) -> object:
    """The project's own source files, and its version."""
    if server.name == "batas":
        paths, way = [], list[str]()
        for line in server.call("directory_tree", path=".").splitlines():
            way[(len(line) - len(line.lstrip())) // 2 :] = [line.strip()]
            paths.append("".join(way))
    else:
        paths = search(server, "*", excludePatterns=["**/node_modules/**"])
    manifest = server.call("read_text_file", path=server.path("package.json"))
    return {path for path in paths if path.endswith(".ts")}, json.loads(manifest)["version"]


def looked_at(top: Path) -> object:
    sources = {str(path.relative_to(top)) for path in top.glob("lib/**/*.ts")}
    return sources, json.loads((top / "package.json").read_text())["version"]


def todos(top: Path) -> object:
    texts = {path: text.decode() for path, text in files_in(top).items() if path.endswith(".ts")}
    return lines_with("TODO", texts)


def rename(server: Client) -> None:
    if server.name == "batas":
        server.call("replace_in_files", path=".", pattern=OLD_NAME, replacement=NEW_NAME)
        return
    edit = {"oldText": OLD_NAME, "newText": NEW_NAME}
    if server.name == "reference":
        for path, text in read_all(server, search(server, "*.ts")).items():
            if OLD_NAME in text:
                server.call("edit_file", path=path, edits=[edit] * text.count(OLD_NAME))
        return
    for path in sorted({path for path, _ in hits(server, OLD_NAME)}):
        server.call("edit_file", path=server.path(path), edits=[edit], replaceAll=True)


def renamed(top: Path) -> Files:
    old, new = OLD_NAME.encode(), NEW_NAME.encode()
    return {path: content.replace(old, new) for path, content in files_in(top).items()}


def differences(texts: dict[str, str], equal: set[str]) -> set[str]:
    """The changed files and their added lines, from the text of those that may differ."""
    found = set()
    for name in {path[3:] for path in texts} - equal:
        old, new = texts.get(f"v1/{name}"), texts.get(f"v2/{name}")
        if old is None or new is None:
            found.add(f"{'A' if old is None else 'D'} {name}")
        elif old != new:
            added = set(new.splitlines()) - set(old.splitlines())
            found |= {f"M {name}", *(f"+{line}" for line in added)}
    return found


def compare_versions(server: Client) -> object:
    if server.name == "batas":
        lines = server.call("diff_files", oldPath="v1", newPath="v2").splitlines()
        return {line for line in lines if re.match(r"[AMD] |\+", line)}
    paths = [path for path in search(server, "*") if Path(path).suffix or "LICENSE" in path]
    equal = set()
    if server.name == "rust-mcp-filesystem":
        for group in peer_duplicates(server):
            equal |= {path[3:] for path in group if {f"v1{path[2:]}", f"v2{path[2:]}"} <= {*group}}
    return differences(read_all(server, [path for path in paths if path[3:] not in equal]), equal)


def compared(top: Path) -> object:
    return differences({path: content.decode() for path, content in files_in(top).items()}, set())


def total_of(text: str) -> Decimal:
    return sum(map(Decimal, re.findall(r"Total: ([\d.]+)", text)), Decimal())


def total(server: Client) -> object:
    if server.name == "batas":
        return total_of(server.call("grep_files", pattern="Total:"))
    if server.name == "reference":
        return total_of("".join(read_all(server, listed(server)).values()))
    here = server.path(".")
    return total_of(server.call("search_files_content", path=here, pattern="*", query="Total:"))


def start_a_site(server: Client) -> None:
    if server.name == "batas":
        steps = [{"op": "write", "path": k, "content": v} for k, v in NEW_FILES.items()]
        server.call("apply_changes", changes=steps)
        return
    for folder in ["site/docs", "site/src/parts", "site/tests"]:
        server.call("create_directory", path=server.path(folder))
    for path, content in NEW_FILES.items():
        server.call("write_file", path=server.path(path), content=content)


def generated(make: Callable[[Path], None]) -> Callable[[Path, Path], None]:
    return lambda top, _: make(top)


HOME = generated(folders.home)
JOBS = [
    Job("Sort 220 downloads by year", generated(folders.downloads), tidy_by_year, tidied),
    Job("Sort 1,300 photos by date", generated(folders.photos), sort_photos, photos_sorted),
    Job("Gather 25 stray files", HOME, gather_leftovers, gathered),
    Job("Find duplicates among 320 files", HOME, find_duplicates, duplicates),
    Job(
        "The 3 largest folders",
        HOME,
        largest_folders,
        lambda top: largest(by_top_folder(true_sizes(top)), 3),
    ),
    Job("The 10 largest files", HOME, largest_files, lambda top: largest(true_sizes(top), 10)),
    Job("What changed this week", HOME, changed_this_week, recent),
    Job("First look at a project", folders.checkout, first_look, looked_at),
    Job("List its TODOs", folders.package, lambda server: hits(server, "TODO"), todos),
    Job("Rename a function in 12 files", folders.package, rename, renamed),
    Job("Compare two versions", folders.versions, compare_versions, compared),
    Job(
        "Total 150 invoices",
        generated(folders.invoices),
        total,
        lambda top: total_of(b"".join(files_in(top).values()).decode()),
    ),
    Job("Total and reconcile 50,000 bookings", generated(books.make), books.solve, books.truth),
    Job(
        "Start a site of 12 files",
        lambda top, _: None,
        start_a_site,
        lambda top: {path: text.encode() for path, text in NEW_FILES.items()},
    ),
]
