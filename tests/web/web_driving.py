"""Working the page as a person would."""

import csv
import io
import json
import zipfile
from base64 import b64encode

from PIL import Image
from playwright.sync_api import expect

from inkdigit.batches import read_batch
from inkdigit.reading import Box, Number, Page, Table
from inkdigit.web.sheets import reading_of

SIZE = 800, 600


def drag(page, selector, strokes):
    """Points are shares of the element."""
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    for stroke in strokes:
        first, *rest = [
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke
        ]
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point, steps=4)
        page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.path()


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


NOISE = saved(Image.effect_noise(SIZE, 9), "JPEG", quality=5)


def line_of(*numbers, y=90, kind=Number):
    """Each is a text and a confidence. They stand 100 pixels apart."""
    return [kind(*each, Box(100 * place, y, 60, 60)) for place, each in enumerate(numbers, 1)]


def commands_rows(paths, reader, folder, **options):
    """Less their files' names."""
    read_batch(
        paths, reader, out=(out := folder / "command.csv"), overwrite=True, workers=1, **options
    )
    return [row[1:] for row in csv.reader(out.read_text("utf-8-sig").splitlines())]


class Desk:
    """The Read tab."""

    def __init__(self, page):
        self.page, self.field = page, page.locator("#item-text")
        self.cells, self.count = page.locator("#numbers td"), page.locator("#to-check")

    def settle(self):
        expect(self.page.locator("#desk")).to_be_visible()
        expect(self.page.locator("#read-tab [aria-busy]")).to_have_count(0)

    def choose(self, files, selector="#sheet-files"):
        given = [{"name": name, "mimeType": "", "buffer": each} for name, each in files.items()]
        self.page.set_input_files(selector, given)

    def add(self, files):
        with self.page.context.expect_event("response", lambda answer: "/file?" in answer.url):
            self.choose(files)
        expect(self.page.locator("#reading")).to_be_hidden()
        self.settle()

    def add_as_read(self, **readings):
        """Files of these names, with these tables or lines in place of the reader's."""
        picture = b64encode(NOISE).decode()

        def answer(route):
            name = route.request.url.partition("name=")[2].partition("&")[0]
            tables = tuple(map(Table, readings[name].get("tables", ())))
            reading = reading_of(Page(readings[name].get("lines", ()), tables))
            page = {"page": 1, "pages": 1, "size": SIZE, "picture": picture, "reading": reading}
            route.fulfill(body=json.dumps(page) + "\n")

        self.page.context.route("**/file?*", answer)  # any open tab may do the reading
        self.add({name: NOISE + name.encode() for name in readings})
        self.page.context.unroute("**/file?*")

    def press(self, *keys):
        press(self.page, *keys)

    def enter(self, text):
        self.page.keyboard.type(text)
        self.settle()  # no hand is quicker than the server
        self.press("Enter")

    def trace(self, *points, selector="#picture"):
        """Clicks one point of the picture, or drags through several. They are in its pixels."""
        image = self.page.locator(f"{selector} image")
        width, height = (float(image.get_attribute(side)) for side in ("width", "height"))
        drag(self.page, f"{selector} image", [[(x / width, y / height) for x, y in points]])

    def table(self):
        with download(self.page, "#download-csv").open(encoding="utf-8-sig") as file:
            return list(csv.reader(file))

    def rows(self):
        """With a ? after each cell that the last column names."""
        headings, *rows = self.table()
        return [
            [
                text + "?" * (f"; {name}: " in f"; {doubts}")
                for name, text in zip(headings, row, strict=False)
            ]
            for *row, doubts in rows
        ]

    def values(self):
        return [row[5:] for row in self.rows()]

    def labels(self):
        with zipfile.ZipFile(download(self.page, "#download-crops")) as archive:
            rows = csv.DictReader(io.StringIO(archive.read("checked-crops/labels.csv").decode()))
            return [(row["text"], archive.read(f"checked-crops/{row['file']}")) for row in rows]
