"""Compiling kernels, recording calls to them, and running those calls on a pool of threads."""
