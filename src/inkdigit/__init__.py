"""Handwritten digit recognition with neural networks written from scratch."""
