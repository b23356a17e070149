"""Reading a table's headers and names with RapidOCR, whose models come with its package."""

import os
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from inkdigit.errors import needs_extra, require
from inkdigit.escaping import storable
from inkdigit.reading.decision import Rule
from inkdigit.reading.names import named
from inkdigit.reading.results import NOT_A_NUMBER, SURE, Cell, Page, Table
from inkdigit.reading.straightening import upright_piece

HEIGHT = 96  # pixels, at most, for a cell: three lines of words stay legible
MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
THREAD = threading.local()


def engine() -> Any:
    """Each thread has its own, as RapidOCR keeps a call's options on the engine."""
    if not hasattr(THREAD, "engine"):
        THREAD.engine = offline_engine()
    return THREAD.engine


def offline_engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it as it is imported
    with needs_extra("words", "--words"):
        import onnxruntime
        import rapidocr

    onnxruntime.disable_telemetry_events()  # Windows' own tracing does not heed the variable
    settings = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "Det.limit_type": "max",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # other cores have pages of their own
    }
    for stage, name in MODELS.items():  # with no path, it downloads a model that it misses
        path = Path(rapidocr.__file__).with_name("models") / name
        require(path.is_file(), f"{path}: is missing; install rapidocr again")
        settings[f"{stage}.model_path"] = str(path)
    return rapidocr.RapidOCR(params=settings)


def with_words(page: Page, image: Image.Image, rules: Mapping[str, Rule] | None = None) -> Page:
    """Cells of words get their text, or a name from their field's list. Numbers stay as read."""

    def read(cell: Cell, rule: Rule | None = None) -> Cell:
        if cell.text != NOT_A_NUMBER:
            return cell
        piece = upright_piece(image, cell, page.turned)
        if rule and rule.kind == "words" and rule.choices:
            return named(cell, words_in(piece, least=0), rule)
        return worded(cell, piece)

    tables = page.tables and tuple(
        Table(tuple(tuple(map(read, row)) for row in table.rows)) for table in page.tables
    )
    fields = page.fields and {
        name: tuple(read(cell, (rules or {}).get(name)) for cell in own)
        for name, own in page.fields.items()
    }
    return replace(page, tables=tables, fields=fields)


def worded(cell: Cell, piece: Image.Image) -> Cell:
    text = words_in(piece)
    return replace(cell, text=text, is_words=True) if any(map(str.isalpha, text)) else cell


def words_in(piece: Image.Image, least: float = SURE) -> str:
    """Empty unless they are sure: a picture of a name is better than a wrong name."""
    piece = piece.convert("RGB")
    piece.thumbnail((20 * HEIGHT, HEIGHT))
    pixels = np.asarray(ImageOps.autocontrast(piece, preserve_tone=True))[..., ::-1].copy()
    for finds_lines in (True, False):
        found = engine()(pixels, use_det=finds_lines, use_cls=False, use_rec=True)
        if getattr(found, "txts", None) and min(found.scores) >= least:
            return storable(" ".join(found.txts).strip())
    return ""
