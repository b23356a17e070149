"""The kernels, each beside the function that records a layer's calls to it."""
