"""Tuned float32 code. It changes speed and nothing else: each piece is tested equal to `nn`.

A network is turned into a `Plan`, a list of kernel calls on fixed buffers, and a `ThreadPool`
runs that list without returning to Python. docs/architecture.md gives the reasons.
"""

from inkdigit.kernels.engine import TunedEngine

__all__ = ["TunedEngine"]
