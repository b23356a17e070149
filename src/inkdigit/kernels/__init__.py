"""Tuned code that gives what `nn` gives, sooner. Each piece is tested equal to it.

A network is turned into a `Plan`, a list of kernel calls on fixed buffers, and a `ThreadPool`
runs that list without returning to Python. docs/architecture.md gives the reasons.
"""

from inkdigit.kernels.engine import TunedEngine

__all__ = ["TunedEngine"]
