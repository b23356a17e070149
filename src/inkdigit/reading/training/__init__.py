"""Training the finder and the recogniser, and the generators of their pictures."""
