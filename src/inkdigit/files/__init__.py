"""Opening a picture, reading a CSV file, walking a folder and writing safely: each once."""

from inkdigit.files.writing import check_writable, replacing, unused_name, write_bytes

__all__ = ["check_writable", "replacing", "unused_name", "write_bytes"]
