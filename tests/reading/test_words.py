import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Cell, Page, Table, words
from inkdigit.spreadsheets import Entry, write_xlsx
from inkdigit.spreadsheets.worksheets import width_of

WATCH_IMPORTS = """
import os, sys
from inkdigit.reading.words import engine

def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(watch)
engine()
"""


def in_new_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", WATCH_IMPORTS]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["1"]


def test_words_are_read_without_the_downloader(paper, monkeypatch):
    monkeypatch.delattr("rapidocr.utils.download_file.DownloadFile.run")
    assert in_new_thread(words.words_in, paper(200, 80).write("Parma", 20, 10).image) == "Parma"


def test_a_missing_model_is_an_error(monkeypatch):
    monkeypatch.setitem(words.MODELS, "Rec", "absent.onnx")
    with pytest.raises(InkdigitError, match=r"absent\.onnx: is missing"):
        in_new_thread(words.engine)


def test_each_thread_keeps_an_engine_of_its_own():
    assert words.engine() is words.engine() is not in_new_thread(words.engine)


def test_a_workbook_has_the_picture_beside_the_words():
    row = Cell("12", 1, Box(0, 0, 90, 40)), Cell("Sarma", 1, Box(90, 0, 200, 40), is_words=True)
    entry = Entry.of(Page((), (Table((row,)),), "a.jpg"), Image.new("L", (300, 40)))
    write_xlsx([entry], file := io.BytesIO())
    sheet = openpyxl.load_workbook(file)["Numbers"]
    (picture,) = sheet._images
    assert (sheet["G2"].value, sheet["G2"].alignment.horizontal) == ("Sarma", "right")
    assert (picture.anchor._from.col, picture.anchor._from.row) == (6, 1)
    assert 7 * sheet.column_dimensions["G"].width >= 180 + width_of("Sarma")
