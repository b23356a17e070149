"""Makes the pictures that the reader learns from: glyphs, set into writing, put on paper."""
