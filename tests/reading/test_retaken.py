"""Another photo of the same digits, on a desk, is read as well as the first."""

from statistics import mean

from inkdigit.reading import read

EVERY_FOURTH = slice(0, None, 4)
SEED = 0


def test_retaken_photos(samples, benchmarks, monkeypatch, tmp_path):
    from reading import examples, is_empty, retaken, score

    monkeypatch.setenv("INKDIGIT_SAMPLES", str(samples))
    photos = retaken(sorted(examples("photos", None, None))[EVERY_FOURTH], tmp_path, SEED)
    texts = {path: read(path).text for path, _ in photos}
    assert [path.name for path, text in texts.items() if is_empty(text)] == []
    assert mean(score("photos", texts[path], truth) for path, truth in photos) >= 0.97
