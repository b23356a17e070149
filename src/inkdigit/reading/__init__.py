"""Reads handwritten numbers from pictures."""
