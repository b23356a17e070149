"""Decides what was parsed: which files, arrays and columns are inputs, labels and splits."""
