"""The folders that the jobs work on. All but the source package are generated from a seed."""

import os
import random
import shutil
import struct
import time
from pathlib import Path

DAY = 24 * 60 * 60
SENTENCE = "the order was sent on time and paid in full by our oldest customer in town"


def write(path: Path, content: bytes | str, modified: float | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if modified:
        os.utime(path, (modified, modified))


def prose(dice: random.Random, lines: int) -> str:
    return "".join(" ".join(dice.choices(SENTENCE.split(), k=10)) + "\n" for _ in range(lines))


def downloads(top: Path) -> None:
    """220 files in one folder, from five summers."""
    dice = random.Random(1)
    for number in range(220):
        name = f"{dice.choice(['scan', 'report', 'IMG', 'ticket'])}-{number}"
        summer = time.mktime((dice.randrange(2020, 2025), 7, 1, 12, 0, 0, 0, 0, 0))
        path = top / f"{name}.{dice.choice(['pdf', 'jpg', 'zip'])}"
        write(path, dice.randbytes(dice.randrange(100, 3000)), summer + dice.randrange(60) * DAY)


def photos(top: Path) -> None:
    """1,300 photos of five years, with nothing in them but their EXIF date and some noise."""
    dice = random.Random(4)
    date_folder = struct.pack("<HHHIII", 1, 0x8769, 4, 1, 26, 0)
    date_entry = struct.pack("<HHHIII", 1, 0x9003, 2, 20, 44, 0)
    for number in range(1300):
        taken = f"{dice.randrange(2020, 2025)}:{dice.randrange(1, 13):02}:15 12:00:00\0"
        exif = b"Exif\0\0II*\0\x08\0\0\0" + date_folder + date_entry + taken.encode()
        start = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
        write(top / f"Pictures/IMG_{number:04}.jpg", start + b"\xff\xd9" + dice.randbytes(200))


def home(top: Path) -> None:
    """Some 320 files in 32 folders: 12 are copies, 25 are leftovers, and a few are recent."""
    dice = random.Random(2)
    names = ["Archive", "Bills", "Music", "Notes", "Photos", "School", "Travel", "Work"]
    folders = [top / name / inner for name in names for inner in ["", "new", "old", "old/misc"]]
    contents = []
    for number in range(283):
        folder = dice.choice(folders)
        scale = 1 + names.index(folder.relative_to(top).parts[0])
        contents.append(dice.randbytes(dice.randrange(1000, 9000 * scale)))
        days = dice.randrange(1, 6) if number % 20 == 0 else dice.randrange(9, 900)
        write(folder / f"file-{number}.dat", contents[-1], time.time() - days * DAY)
    long_ago = time.time() - 100 * DAY
    for number, content in enumerate(dice.sample(contents, 12)):
        write(dice.choice(folders) / f"copy-{number}.dat", content, long_ago)
    for number in range(25):
        write(dice.choice(folders) / f"draft-{number}.tmp", dice.randbytes(200 + number), long_ago)


def invoices(top: Path) -> None:
    dice = random.Random(3)
    for number in range(150):
        total = f"Total: {dice.randrange(10, 5000)}.{dice.randrange(100):02}\n"
        write(top / f"invoice-{number}.txt", prose(dice, 20) + total + prose(dice, 4))


def package(top: Path, modules: Path) -> None:
    """The TypeScript source of ajv, a JSON Schema validator, as npm ships it."""
    shutil.copytree(modules / "ajv", top, ignore=shutil.ignore_patterns("dist"), dirs_exist_ok=True)


def checkout(top: Path, modules: Path) -> None:
    """The package as it lies on a developer's disk, with a dependency that Git ignores."""
    package(top, modules)
    shutil.copytree(modules / "ajv/dist", top / "node_modules/ajv/dist")
    write(top / ".gitignore", "node_modules\n")


def versions(top: Path, modules: Path) -> None:
    """The package twice. In the second, six files have a new line, one is gone and one is new."""
    for version in ["v1", "v2"]:
        package(top / version, modules)
    gone, *edited = random.Random(4).sample(sorted((top / "v2").rglob("*.ts")), 7)
    gone.unlink()
    for path in edited:
        lines = path.read_text().splitlines(keepends=True)
        lines.insert(len(lines) // 2, "// Checked for the second version.\n")
        write(path, "".join(lines))
    write(top / "v2/lib/version.ts", "export const version = 2\n")
