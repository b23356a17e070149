"""Reads stacks of pages, on all cores or on a cluster, into one spreadsheet."""

from inkdigit.batches.batch import BatchObserver, Summary, read_batch

__all__ = ["BatchObserver", "Summary", "read_batch"]
