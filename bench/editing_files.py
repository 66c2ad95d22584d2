"""Makes the files that bench/editing changes, and changes them as the Python libraries do."""

import importlib
import io
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

# Neither is installed where the scripts are type-checked.
docx: Any = importlib.import_module("docx")
pptx: Any = importlib.import_module("pptx")
chart_data: Any = importlib.import_module("pptx.chart.data")

INCH = 914400
COLUMN_CHART = 51


def sentence(rng: random.Random, count: int) -> str:
    """Made-up words, so that nearly each occurs once."""
    words = [
        "".join(rng.choice("bdklmnprst") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))
        for _ in range(count)
    ]
    return " ".join(words).capitalize()


def picture() -> io.BytesIO:
    stream = io.BytesIO()
    Image.linear_gradient("L").save(stream, "PNG")
    return stream


def make_document(path: Path, rng: random.Random) -> None:
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = sentence(rng, 3)
    for _ in range(3):
        document.add_heading(sentence(rng, 3), rng.randint(1, 2))
        paragraph = document.add_paragraph()
        text = sentence(rng, 60)
        # Word processors cut runs anywhere, also within words.
        for start in range(0, len(text), 23):
            run = paragraph.add_run(text[start : start + 23])
            run.bold = start // 69 % 3 == 1
        for style in ["List Bullet", "List Bullet", "List Number"]:
            document.add_paragraph(sentence(rng, 5), style)
        for row in document.add_table(3, 3, "Light Grid Accent 1").rows:
            for cell in row.cells:
                cell.text = sentence(rng, 1)
        document.add_picture(picture(), width=INCH)
    document.save(path)


def make_slides(path: Path, rng: random.Random) -> None:
    deck = pptx.Presentation()
    for layout in [1, 5, 5]:
        slide = deck.slides.add_slide(deck.slide_layouts[layout])
        slide.shapes.title.text = sentence(rng, 2)
        slide.notes_slide.notes_text_frame.text = sentence(rng, 8)
    deck.slides[0].placeholders[1].text = "\n".join(sentence(rng, 4) for _ in range(4))
    box = [INCH, 2 * INCH, 8 * INCH, 3 * INCH]
    for cell in deck.slides[1].shapes.add_table(3, 3, *box).table.iter_cells():
        cell.text = sentence(rng, 1)
    data = chart_data.CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", (3, 5))
    deck.slides[2].shapes.add_chart(COLUMN_CHART, *box, data)
    deck.save(path)


def load(path: Path) -> Any:
    return (docx.Document if path.suffix == ".docx" else pptx.Presentation)(str(path))


def paragraphs(file: Any) -> Iterator[Any]:
    """Those of the body or the slides, and of their tables."""
    if not hasattr(file, "slides"):
        yield from file.paragraphs
        for table in file.tables:
            for row in table.rows:
                for cell in row.cells:
                    yield from cell.paragraphs
        return
    for slide in file.slides:
        for shape in slide.shapes:
            cells = shape.table.iter_cells() if getattr(shape, "has_table", False) else []
            for holder in [shape] if shape.has_text_frame else cells:
                yield from holder.text_frame.paragraphs


def edit_with_library(path: Path, old: str, new: str) -> None:
    """Within a run where possible, since setting a paragraph's text drops its formatting."""
    file = load(path)
    paragraph = next(paragraph for paragraph in paragraphs(file) if old in paragraph.text)
    holder = next((run for run in paragraph.runs if old in run.text), paragraph)
    holder.text = holder.text.replace(old, new)
    file.save(str(path))
