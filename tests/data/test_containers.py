import gzip
import io
import pickle
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scipy.io import savemat

from inkdigit import data
from inkdigit.data import ReadOptions
from inkdigit.data.formats import sources


def idx(array):
    sizes = b"".join(side.to_bytes(4) for side in array.shape)
    return bytes([0, 0, 8, array.ndim]) + sizes + array.astype(np.uint8).tobytes()


def png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("mark", "-.")
@pytest.mark.parametrize("packing", ["plain", "gzip", "zip", "zip each"])
def test_idx_folders(tmp_path, images, labels, assert_digits, mark, packing):
    files = {}
    for split, count in ("train", 80), ("t10k", 7):
        files[f"{split}-images{mark}idx3-ubyte"] = idx(images[:count])
        files[f"{split}-labels{mark}idx1-ubyte"] = idx(labels[:count])
    for name, content in files.items():
        if packing == "plain":
            (tmp_path / name).write_bytes(content)
        elif packing == "gzip":
            (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content))
        else:
            with zipfile.ZipFile(tmp_path / f"{'all' if packing == 'zip' else name}.zip", "a") as z:
                z.writestr(name, content)
    (tmp_path / "README.txt").write_text("Digits")
    dataset = data.load(tmp_path / "all.zip" if packing == "zip" else tmp_path)
    assert_digits(dataset)
    assert len(dataset.test) == 7
    if packing != "zip":
        assert_digits(data.load(next(tmp_path.glob("train-images*"))))


LAYOUTS = {
    "flat": lambda x, y: {"X": x.reshape(80, -1), "y": y},
    "any names": lambda x, y: {"arr_0": x, "arr_1": y},
    "one-hot": lambda x, y: {"a": x.reshape(80, -1) / 255, "b": np.eye(10)[y]},
    "channels first": lambda x, y: {"images": x[:, None], "labels": y, "writers": y * 2},
    "examples last": lambda x, y: {"images": x.transpose(1, 2, 0), "labels": y},
    "a column each": lambda x, y: {"X": x.reshape(80, -1).T, "Y": np.eye(10)[y].T},
    "by columns": lambda x, y: {"X": x.reshape(80, -1, order="F") / 127.5 - 1, "y": y},
    "ten for zero": lambda x, y: {"X": x, "y": np.where(y, y, 10)},
    "counted from one": lambda x, y: {"X": x, "y": y + 1.0},
    "label column": lambda x, y: {"table": np.c_[y, x.reshape(80, -1)]},
    "label twice": lambda x, y: {"X": np.c_[x.reshape(80, -1), y], "y": y},
    "text labels": lambda x, y: {"X": x, "y": y.astype(str)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("container", ["npz", "mat", "struct", "7.3"])
def test_named_arrays(tmp_path, images, labels, assert_digits, layout, container):
    arrays = LAYOUTS[layout](images, labels)
    path = tmp_path / ("set.npz" if container == "npz" else "set.mat")
    if container == "npz":
        np.savez_compressed(path, **arrays)
    elif container == "7.3":
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, array in arrays.items():
                is_text = array.dtype.kind == "U"
                file[name] = (
                    (array.view("u4") if is_text else array).reshape(len(array), -1).T
                    if array.ndim == 1
                    else array.T
                )
                file[name].attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")
    else:
        savemat(path, {"digits": arrays} if container == "struct" else arrays)
    assert_digits(data.load(path))


def test_octave_text(tmp_path):
    (tmp_path / "w.mat").write_bytes(
        b"# Created by Octave 9\r\n# name: A\r\n# type: matrix\r\n# rows: 2\r\n# columns: 3\r\n"
        b" 1 2 3\r\n 4 5 6e-1\r\n\r\n# name: n\r\n# type: scalar\r\n7\r\n\r\n"
        b"# name: B\r\n# type: uint8 matrix\r\n# ndims: 2\r\n 2 2\r\n 1\r\n 2\r\n 3\r\n 4\r\n"
    )
    arrays = {name: array.tolist() for name, array in data.mat_arrays(tmp_path / "w.mat").items()}
    assert arrays == {"A": [[1, 2, 3], [4, 5, 0.6]], "n": [[7]], "B": [[1, 3], [2, 4]]}


def test_a_matrix_for_each_class(tmp_path, images, labels):
    savemat(
        tmp_path / "all.mat", {f"train{d}": images[labels == d].reshape(-1, 784) for d in range(10)}
    )
    train = data.load(tmp_path / "all.mat").train
    assert np.array_equal(train.inputs[train.labels == 3, :, :, 0], images[labels == 3])


def test_npy_files_find_their_labels(tmp_path, images, labels, assert_digits):
    np.save(tmp_path / "X_train.npy", np.asfortranarray(images))
    np.save(tmp_path / "y_train.npy", labels)
    assert_digits(data.load(tmp_path))
    assert_digits(data.load(tmp_path / "X_train.npy"))
    answers = (tmp_path / "y_train.npy").rename(tmp_path / "answers.npy")
    assert data.load(tmp_path / "X_train.npy").train.labels is None
    assert_digits(data.load(tmp_path / "X_train.npy", ReadOptions(labels=str(answers))))


@pytest.mark.parametrize("layout", ["pictures", "lists", "columns"])
def test_parquet_in_shards(tmp_path, images, labels, assert_digits, layout):
    columns = {
        "pictures": {"image": [{"bytes": png(image), "path": None} for image in images]},
        "lists": {"image": images.tolist()},
        "columns": {f"p{i}": column for i, column in enumerate(images.reshape(80, -1).T)},
    }[layout]
    table = pa.table(columns | {"label": labels})
    pq.write_table(table[:50], tmp_path / "train-00000-of-00002.parquet")
    pq.write_table(table[50:], tmp_path / "train-00001-of-00002.parquet")
    assert_digits(data.load(tmp_path))


@pytest.mark.parametrize("zipped", [False, True])
def test_a_folder_for_each_class(tmp_path, images, zipped):
    files = {"train/cat/10.png": 1, "train/cat/2.png": 0, "train/dog/a.PNG": 2, "test/dog/b.png": 3}
    with zipfile.ZipFile(tmp_path / "pets.zip", "w") as archive:
        for name, index in files.items():
            archive.writestr(f"pets/{name}", png(images[index]))
        archive.writestr("pets/train/cat/.DS_Store", "")
        archive.extractall(tmp_path)
    dataset = data.load(tmp_path / ("pets.zip" if zipped else "pets"))
    assert dataset.classes == ("cat", "dog")
    assert (dataset.train.labels.tolist(), dataset.test.labels.tolist()) == ([0, 0, 1], [1])
    assert np.array_equal(dataset.train.inputs[..., 0], images[:3])


def test_pictures_of_mixed_kinds_come_out_alike(tmp_path, images):
    image = 255 - images[0]
    Image.fromarray(image).convert("RGB").save(tmp_path / "1.bmp")
    Image.fromarray(image.astype(np.uint16) * 257).save(tmp_path / "2.png")
    Image.fromarray(np.dstack([0 * image] * 3 + [images[0]])).save(tmp_path / "3.png")
    Image.fromarray(image).resize((84, 84)).save(tmp_path / "4.png")
    (exif := Image.Exif())[0x0112] = 3
    Image.fromarray(image).rotate(180).save(tmp_path / "5.jpg", exif=exif, quality=99)
    dataset = data.load(tmp_path)
    assert np.abs(dataset.train.inputs[..., 0] - image.astype(int)).mean(axis=(1, 2)).max() < 5
    assert dataset.ids[0] == "1.bmp"
    assert "Resized 1 " in dataset.notes[0]


def npy_header(shape):
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"<!DOCTYPE html><html>", "failed download"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (pickle.dumps([1]), "pickle"),
        (idx(np.zeros((2, 9, 9)))[:-1], "cut short"),
        (idx(np.zeros((2, 9, 9))) + b"1", "more than the 2 rows"),
        (gzip.compress(idx(np.ones((9, 9, 9))))[:-12], "cut short"),
        (b"\0\0\x08\3" + b"\xff" * 12, "over the limit of 4 GiB"),
        (npy_header((10**9, 28, 28)), "over the limit of 4 GiB"),
        (b"PK\3\4 no more", "damaged"),
        (b"PAR1 no more", "damaged"),
        (b"MATLAB 5.0 no more", "damaged"),
        (b"\1\2\0\4", "none of these formats: IDX"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, refusal, content, cause):
    (tmp_path / "digits.gz").write_bytes(content)
    assert cause in refusal(tmp_path / "digits.gz")


def test_what_unpacks_past_the_limit_is_refused(tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10_000)
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros((99, 99)))
    savemat(tmp_path / "a.mat", {"x": np.zeros((99, 99))}, do_compression=True)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 9999))
    pq.write_table(pa.table({"x": np.zeros(99_999)}), tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        assert "over the limit" in refusal(path)


def test_bad_arrays(tmp_path, refusal, images, labels, assert_digits):
    path = tmp_path / "set.npz"
    np.savez(path, x=images, y=labels[1:])
    assert "80 examples but 79 labels" in refusal(path)
    np.savez(path, x=np.where(np.arange(80)[:, None, None] == 4, np.nan, images), y=labels)
    assert "row 5 " in refusal(path)
    np.savez(path, x=images, y=labels.astype(object))
    assert "pickled" in refusal(path)
    np.savez(path, raw=images, blurred=images // 2, y=labels)
    assert "--images" in refusal(path)
    assert_digits(data.load(path, ReadOptions(images="raw")))
    np.savez(path, x=images, first_guess=labels * 0, truth=labels)
    assert "--labels" in refusal(path)
    assert_digits(data.load(path, ReadOptions(labels="truth")))


def test_mnist_loads_without_heavy_libraries():
    code = "import sys, inkdigit.data as d; d.load('mnist'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"pandas", "pyarrow", "scipy", "cv2", "sklearn"}


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    (tmp_path / "a.mat").write_bytes(b"MATLAB 7.3")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[hdf5\]"'):
        data.load(tmp_path / "a.mat")


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    pq.write_table(pa.table({"x": [1.5, 2.5], "label": [0, 1]}), tmp_path / "t.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match=r"pip install .*\[parquet\]"):
        data.load(tmp_path / "t.parquet")
