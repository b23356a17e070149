"""Opening a picture, reading a CSV file, walking a folder and writing safely: each once."""

from inkdigit.files.writing import (
    check_folder_writable,
    check_writable,
    replacing,
    shortened,
    unused_name,
    write_bytes,
)

__all__ = [
    "check_folder_writable",
    "check_writable",
    "replacing",
    "shortened",
    "unused_name",
    "write_bytes",
]
