"""Opening the page in a browser, without showing its token to the computer's other accounts."""

import atexit
import html
import os
import tempfile
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

KEPT_SECONDS = 60  # long enough for a browser to start


def open_privately(link: str) -> None:
    """Anyone can list a command's arguments, so the browser is given a file that leads there."""
    with suppress(OSError):  # the link is printed too
        # A browser in a sandbox, as Ubuntu's is, sees neither /tmp nor hidden folders.
        handle, name = tempfile.mkstemp(".html", "inkdigit-", Path.home())
        atexit.register(Path(name).unlink, missing_ok=True)
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        threading.Thread(target=show, args=(Path(name),), daemon=True).start()


def show(path: Path) -> None:
    webbrowser.open(path.as_uri())  # some browsers do not return until they are closed
    time.sleep(KEPT_SECONDS)
    path.unlink(missing_ok=True)
