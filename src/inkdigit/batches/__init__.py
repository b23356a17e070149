"""Reads stacks of pages, on all cores or on a cluster, into one spreadsheet."""

from inkdigit.batches.batch import Observer, Summary, read_batch

__all__ = ["Observer", "Summary", "read_batch"]
