"""Makes one edit in many Word documents and slides, and counts the harm. Run it with bench/editing.

Two letters within one word change places. The word then keeps its width, so on the rendered pages
nothing but its own line may differ.
"""

import argparse
import random
import re
import shutil
import subprocess
import tempfile
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from editing_files import edit_with_library, load, make_document, make_slides, paragraphs
from jobs_client import Client
from PIL import Image, ImageChops

MADE_OF_EACH = 4
MOST_OTHERS = 40
# At 72 dots to the inch, a pixel is one of the points in which pdftotext measures.
RESOLUTION = "72"
MARGIN = 3
COLUMNS = ["Files", "Edited", "Other parts identical", "Opens", "Pages differ only at the edit"]
NEW_PARAGRAPH = "Freshly added"


@dataclass
class Case:
    origin: str
    name: str
    old: str
    new: str
    gets_paragraph: bool = False


def convert(files: list[Path], extension: str, folder: Path) -> None:
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", extension, "--outdir", str(folder)]
    subprocess.run([*command, *map(str, files)], check=True, capture_output=True)


def gather(top: Path, others: Path | None) -> list[tuple[str, Path]]:
    files = []
    (top / "made").mkdir()
    for extension, make in [("docx", make_document), ("pptx", make_slides)]:
        made = [top / "made" / f"{seed}.{extension}" for seed in range(MADE_OF_EACH)]
        for seed, path in enumerate(made):
            make(path, random.Random(seed))
        convert(made, extension, top / "saved")
        files += [(f"python-{extension}", path) for path in made]
        files += [("LibreOffice", top / "saved" / path.name) for path in made]
    more = sorted(others.glob("*.[dp][op][ct]x")) if others else []
    random.Random(0).shuffle(more)
    return files + [("Others' tests", path) for path in more]


def choose(path: Path, text: str, rng: random.Random) -> tuple[str, str] | None:
    """A word that the file has once, and that the library can reach."""
    reachable = " ".join(paragraph.text for paragraph in paragraphs(load(path)))
    words = sorted(set(re.findall(r"\b[A-Za-z][a-z]{4,}\b", reachable)))
    swaps = [(word, word[0] + word[2] + word[1] + word[3:]) for word in words]
    swaps = [(old, new) for old, new in swaps if text.count(old) == 1 and new not in text]
    return rng.choice(swaps) if swaps else None


def changed_parts(old: Path, new: Path) -> int:
    with zipfile.ZipFile(old) as before, zipfile.ZipFile(new) as after:
        kept = set(before.namelist()) & set(after.namelist())
        lost_or_new = set(before.namelist()) ^ set(after.namelist())
        return len(lost_or_new) + sum(before.read(name) != after.read(name) for name in kept)


def pages(pdf: Path) -> list[Image.Image]:
    prefix = pdf.with_suffix("")
    subprocess.run(["pdftoppm", "-r", RESOLUTION, pdf, prefix], check=True)
    return [Image.open(page) for page in sorted(pdf.parent.glob(f"{prefix.name}-*.ppm"))]


def layout(pdf: Path) -> str:
    command = ["pdftotext", "-bbox", str(pdf), "-"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def differs_only_at(word: str, before: list[Image.Image], pdf: Path) -> bool:
    after, is_different = pages(pdf), False
    if len(before) != len(after):
        return False
    for old, new, words in zip(before, after, layout(pdf).split("<page ")[1:], strict=True):
        if box := ImageChops.difference(old, new).getbbox():
            is_different = True
            line = re.search(rf'yMin="([\d.]+)"[^>]*yMax="([\d.]+)">[^<]*{word}', words)
            if not line or box[1] < float(line[1]) - MARGIN or box[3] > float(line[2]) + MARGIN:
                return False
    return is_different


def edit_all(client: Client, files: list[tuple[str, Path]], work: Path) -> list[Case]:
    cases: list[Case] = []
    for number, (origin, path) in enumerate(files):
        if sum(case.origin == origin for case in cases) == MOST_OTHERS:
            continue
        name = f"{number}{path.suffix}"
        shutil.copy(path, work / f"old{name}")
        try:
            text = client.call("read_text_file", path=f"old{name}")
            swap = choose(path, text, random.Random(number))
        except Exception as error:  # Either reader may fail in its own way.
            print(f"Left out, since it cannot be read: {path.name}: {error}")
            continue
        if not swap:
            continue
        old, new = swap
        cases.append(Case(origin, name, old, new))
        edit_with_library(Path(shutil.copy(path, work / f"library{name}")), old, new)
        edits = [{"oldText": old, "newText": new}]
        line = next(line for line in text.splitlines() if old in line)
        # A slide's title takes no second paragraph, and notes are not on the rendered page.
        cases[-1].gets_paragraph = ".docx" in name or not line.startswith(("#", "Notes:"))
        added = f"{old}<br>{NEW_PARAGRAPH}" if line.startswith("|") else f"{old}\n{NEW_PARAGRAPH}"
        more = [{"oldText": old, "newText": added}]
        calls = [("batas", edits, False), ("more", more, ".docx" in name)]
        for editor, own, tracked in calls if cases[-1].gets_paragraph else calls[:1]:
            copy = Path(shutil.copy(path, work / f"{editor}{name}"))
            try:
                client.result("edit_file", path=copy.name, edits=own, tracked=tracked)
            except AssertionError as refusal:
                print(f"Refused: {path.name}: {refusal}")
                copy.unlink()
    return cases


def report(cases: list[Case], work: Path, rendered: Path) -> None:
    rows: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    with_paragraph = 0
    for case in cases:
        stem, extension = case.name.split(".")
        before = pages(rendered / f"old{stem}.pdf")
        for editor, label in [("batas", "batas"), ("library", f"python-{extension}")]:
            edited, pdf = work / f"{editor}{case.name}", rendered / f"{editor}{stem}.pdf"
            results = [
                True,
                edited.exists(),
                edited.exists() and changed_parts(work / f"old{case.name}", edited) == 1,
                pdf.exists(),
                pdf.exists() and differs_only_at(case.new, before, pdf),
            ]
            passed = [column for column, result in zip(COLUMNS, results, strict=True) if result]
            rows[extension, case.origin, label].update(passed)
            if editor == "batas" and not all(results):
                print(f"Falls short: {case}: {results}")
        more = rendered / f"more{stem}.pdf"
        with_paragraph += more.exists() and NEW_PARAGRAPH.split()[0] in layout(more)
    print("| Format | Made by | Edited with | " + " | ".join(COLUMNS) + " |")
    print("|---" * (3 + len(COLUMNS)) + "|")
    for key, counts in sorted(rows.items()):
        print("| " + " | ".join([*key, *(str(counts[column]) for column in COLUMNS)]) + " |")
    tried = sum(case.gets_paragraph for case in cases)
    print(f"\nA new paragraph, tracked in Word, is shown in {with_paragraph} of {tried} files.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batas", type=Path)
    parser.add_argument("--others", type=Path, help="a folder with more files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        work, rendered = top / "work", top / "rendered"
        work.mkdir()
        command = [str(arguments.batas), "--state-dir", str(top / "state"), str(work)]
        client = Client("batas", command, work)
        cases = edit_all(client, gather(top, arguments.others), work)
        client.close()
        names = {case.name for case in cases}
        files = [path for path in work.iterdir() if re.sub(r"^[a-z]+", "", path.name) in names]
        convert(files, "pdf", rendered)
        report(cases, work, rendered)


if __name__ == "__main__":
    main()
