"""Folders of images."""

import os
import struct
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from featurelens.base import threads
from featurelens.base.errors import InputError
from featurelens.data.contents import Format
from featurelens.data.reading import describe, limits, open_source
from featurelens.data.reading.formats import images
from tests.data import public


@pytest.fixture
def put(tmp_path):
    def put(name, image=None, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (image or Image.new("L", (6, 4), 51)).save(tmp_path / name, **options)

    return put


def pictures(source):
    return source.data.X.reshape(-1, *source.data.image_shape)


def test_every_format_in_natural_order_without_clutter(tmp_path, put):
    names = ["s2/1.png", "s2/2.JPG", "s2/10.pgm", "s10/a.bmp", "s10/b.tif", "s10/c.gif"]
    for name in [*names, ".ipynb_checkpoints/a.png", "s2/._a.jpg", "__MACOSX/a.png"]:
        put(name)
    put("s10/d.webp", lossless=True)
    put("s10/plain", format="PNG")
    for name in (".DS_Store", "s2/Thumbs.db", "README"):
        (tmp_path / name).write_text("no image")
    (tmp_path / "s2/loop").symlink_to(tmp_path)
    (tmp_path / "again").symlink_to(tmp_path / "s2")
    source = open_source(tmp_path)
    assert source.ids.tolist() == [*names, "s10/d.webp", "s10/plain"]
    assert describe(source)["classes"] == {"s2": 3, "s10": 5} and describe(source)["image_shape"] == [4, 6]
    assert np.allclose(source.data.X, 0.2) and source.data.features[7] == "r2_c2"


def test_deep_grey_has_one_scale(tmp_path, put):
    levels = [0, 1000, 30000, 65535]
    for level, suffix in zip(levels, ["png", "tif", "pgm", "png"], strict=True):
        put(f"{level}.{suffix}", Image.fromarray(np.full((4, 4), level, np.uint16)))
    np.testing.assert_allclose(open_source(tmp_path).data.X[:, 0], np.array(levels) / 65535, rtol=1e-6)


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png", "webp"])
def test_orientation(tmp_path, put, suffix):
    upright = np.zeros((32, 16), np.uint8)
    upright[:16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    put(f"a.{suffix}", Image.fromarray(np.rot90(upright)), exif=exif)
    np.testing.assert_allclose(pictures(open_source(tmp_path, Format(color="grey")))[0], upright / 255, atol=0.1)


def test_modes_and_transparency(tmp_path, put):
    red = Image.new("RGB", (4, 4), "red")
    for name, image in {
        "1.png": red.convert("P"),
        "2.tif": red.convert("CMYK"),
        "3.png": Image.new("L", (4, 4), 51),
    }.items():
        put(name, image)
    put("4.png", Image.new("RGBA", (4, 4)))
    source = open_source(tmp_path)
    np.testing.assert_allclose(pictures(source)[:, 0, 0], [[1, 0, 0], [1, 0, 0], [0.2] * 3, [1, 1, 1]])
    assert source.data.features[:2] == ("r1_c1_red", "r1_c1_green") and any(
        "white" in note for note in describe(source)["notes"]
    )
    assert open_source(tmp_path, Format(color="grey")).data.image_shape == (4, 4)


def test_mixed_sizes_are_not_stretched(tmp_path, put):
    for name, size in {"1.png": (8, 8), "2.png": (8, 8), "3.png": (32, 16)}.items():
        put(name, Image.new("L", size, 255))
    source = open_source(tmp_path)
    assert pictures(source)[2, :, 0].tolist() == [0, 0, 1, 1, 1, 1, 0, 0] and source.contents.detected.size == 8
    assert open_source(tmp_path, Format(size=4)).data.image_shape == (4, 4)


def test_bad_files_are_listed_and_the_rest_load(tmp_path, put, monkeypatch):
    for name in ("a.png", "cut.png"):
        put(name, Image.fromarray(np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8)))
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:400])
    put("huge.png", Image.new("L", (100, 100)))
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 1000)
    source = open_source(tmp_path)
    assert source.ids.tolist() == ["a.png"]
    assert (
        "cut.png (image file is truncated" in describe(source)["notes"][0]
        and "huge.png (100 × 100" in describe(source)["notes"][0]
    )
    monkeypatch.setattr(limits, "IMAGES", 2)
    with pytest.raises(InputError, match="limit"):
        open_source(tmp_path)


def test_a_folder_without_images(tmp_path):
    with pytest.raises(InputError, match="no images"):
        open_source(tmp_path)


@pytest.mark.parametrize(
    "names, classes",
    [
        ("cat.1 cat.2 dog.1 dog.2", ("cat", "dog")),
        ("s1_1 s1_2 s2_1 s2_2", ("s1", "s2")),
        ("cat1 cat2 dog1 dog2", ("cat", "dog")),
        ("p01.happy p01.sad p02.happy p02.sad", ("p01", "p02")),
        ("train/cat/1 train/dog/1 test/cat/1 test/dog/1", ("cat", "dog")),
        ("seg_train/cat/1 seg_train/dog/1 seg_test/cat/1 seg_test/dog/1", ("cat", "dog")),
        ("cat/1 dog/1 test/cat/1 test/dog/1", ("cat", "dog")),
        ("train/cat/1 train/dog/1 test/1", ("cat", "dog")),
        ("train_cat/1 train_dog/1 test_cat/1 test_dog/1", ("cat", "dog")),
        ("cat/train/1 cat/test/1 dog/train/1 dog/test/1", ("cat", "dog")),
        ("control/1 placebo/1 test/1", ("control", "placebo", "test")),
        ("train/valid/1 train/invalid/1 test/valid/1 test/invalid/1", ("invalid", "valid")),
        ("train/valid/1 train/invalid/1 valid/valid/1 valid/invalid/1", ("invalid", "valid")),
        ("seg_train/seg_train/a/1 seg_train/seg_train/b/1 seg_test/seg_test/a/1", ("a", "b")),
        ("valid/1 invalid/1", ("invalid", "valid")),
        ("test_positive/1 test_negative/1", ("test_negative", "test_positive")),
        ("train/1 test/1", ()),
        ("bus/1 train/1", ("bus", "train")),
        ("all/cat/day/1 all/cat/night/1 all/dog/day/1", ("cat", "dog")),
        ("img_1 img_2 img_3 img_4", ()),
    ],
)
def test_classes_from_paths(tmp_path, put, names, classes):
    for name in names.split():
        put(f"{name}.png")
    assert open_source(tmp_path).data.classes == classes


@pytest.mark.parametrize("given", [True, False])
def test_classes_from_a_labels_file(tmp_path, put, given):
    for name in ("01", "02", "03", "04"):
        put(f"{name}.png")
    (tmp_path / "labels.csv").write_text("image,age,kind\n03,30.5,cat\n01,10.5,cat\n02,20.5,dog\n")
    source = open_source(tmp_path, Format(labels="labels.csv" if given else None))
    assert source.targets.tolist()[:3] == ["cat", "dog", "cat"] and np.isnan(source.data.y[3])
    assert [column.role for column in source.columns] == ["id", "ignored", "target"]


def test_a_labels_file_wins_over_file_names(tmp_path, put):
    labels = {"DSC_1.png": "cat", "DSC_2.png": "dog", "IMG_1.png": "cat", "IMG_2.png": "dog"}
    for name in labels:
        put(name)
    (tmp_path / "labels.csv").write_text("file,label\n" + "".join(f"{name},{y}\n" for name, y in labels.items()))
    assert open_source(tmp_path).targets.tolist() == list(labels.values())


def test_an_ending_that_is_no_image_format_is_part_of_the_name(tmp_path, put):
    for name in ("ann.calm", "ann.glad", "bo.calm", "bo.glad"):
        put(name, format="GIF")
    assert open_source(tmp_path).data.classes == ("ann", "bo")


def deep_png(values):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    height, width, channels = values.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    lines = values.astype(">u2").view(np.uint8).reshape(height, -1)
    differences = np.diff(lines, axis=0, prepend=np.uint8(0))  # the format's filter 2
    body = zlib.compress(b"".join(b"\2" + line.tobytes() for line in differences))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")


def deep_tiff(values, order, packed):
    body = values.astype(f"{order}u2").tobytes()
    body = zlib.compress(body) if packed else body
    height, width, _ = values.shape
    tags = {256: width, 257: height, 258: 16, 259: 8 if packed else 1, 262: 2, 273: 122, 277: 3, 278: height}
    entries = [struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in (tags | {279: len(body)}).items()]
    start = {"<": b"II", ">": b"MM"}[order] + struct.pack(f"{order}HIH", 42, 8, len(entries))
    return start + b"".join(entries) + bytes(4) + body


@pytest.mark.parametrize(
    "encode",
    [
        deep_png,
        lambda values: deep_png(np.dstack([values, np.full(values.shape[:2], 65535)])),
        lambda values: b"P6 5 4 65535\n" + values.astype(">u2").tobytes(),
        lambda values: deep_tiff(values, "<", packed=False),
        lambda values: deep_tiff(values, ">", packed=False),
        lambda values: deep_tiff(values, ">", packed=True),
    ],
)
def test_colours_of_sixteen_bits_keep_their_levels(tmp_path, encode):
    values = np.random.default_rng(0).integers(1000, size=(4, 5, 3))
    (tmp_path / "deep").write_bytes(encode(values))
    np.testing.assert_allclose(pictures(open_source(tmp_path))[0], values / values.max(), rtol=1e-6)


def test_a_deep_layout_that_cannot_be_read_is_refused(tmp_path):
    (tmp_path / "grey and alpha.png").write_bytes(deep_png(np.full((4, 4, 2), 200)))
    with pytest.raises(InputError, match="16 bits"):
        open_source(tmp_path)


def test_an_unreadable_subfolder_is_listed_and_the_rest_load(tmp_path, put, monkeypatch):
    for name in ("cat/1.png", "dog/1.png", "locked/1.png"):
        put(name)
    scandir = os.scandir

    def guarded(path):
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    source = open_source(tmp_path)
    assert source.data.classes == ("cat", "dog") and "locked/ (Permission denied)" in describe(source)["notes"][0]


def test_many_cores_decode_no_more_at_once_than_the_budget_allows(tmp_path, put, monkeypatch):
    for number in range(24):
        put(f"{number}.png", Image.new("L", (100, 100), number))
    decode, busy, most = images.decode_into, set(), []

    def watched(out, path):
        busy.add(threading.get_ident())
        time.sleep(0.002)
        most.append(len(busy))
        busy.remove(threading.get_ident())
        return decode(out, path)

    monkeypatch.setattr(images, "decode_into", watched)
    monkeypatch.setattr(images, "DECODING_BUDGET", 3 * images.read_header(tmp_path / "0.png").decoding_bytes(100))
    with ThreadPoolExecutor(16) as pool:
        monkeypatch.setattr(threads, "CORES", 16)
        monkeypatch.setattr(threads, "_pool", pool)
        np.testing.assert_allclose(open_source(tmp_path).data.X[:, 0], np.arange(24) / 255, rtol=1e-6)
    assert max(most) <= 3


def test_importing_leaves_the_limit_of_pillow_alone():
    code = "from PIL import Image; a = Image.MAX_IMAGE_PIXELS; import featurelens.data.reading"
    subprocess.run([sys.executable, "-c", f"{code}; assert Image.MAX_IMAGE_PIXELS == a"], check=True)


def test_an_image_past_the_limit_of_pillow_is_listed(tmp_path, put, monkeypatch):
    put("small.png")
    put("warned.png", Image.new("L", (12, 12)))
    put("refused.png", Image.new("L", (20, 20)))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    source = open_source(tmp_path)
    assert (
        source.ids.tolist() == ["small.png", "warned.png"]
        and "refused.png (past the limit" in describe(source)["notes"][0]
    )


def test_public_images():
    faces = open_source(public("orl_faces")).data
    assert (faces.n_rows, faces.image_shape, faces.classes[:2], len(faces.classes)) == (
        400,
        (112, 92),
        ("s1", "s2"),
        40,
    )
    digits = open_source(public("mnist.npz")).data
    assert (digits.n_rows, digits.image_shape, len(digits.classes), (~digits.varies).sum()) == (70000, (28, 28), 10, 65)
