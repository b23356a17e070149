"""Parsers. Each turns a file into named arrays or tables, and leaves their meaning open."""
