"""Pascal VOC, imglab and CVAT."""

import pytest

from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError
from tests.readers.formats import LABELS, contents, voc, write, write_image, write_set

BOX = "<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>50</ymax></bndbox>"


def test_the_devkit_layout_and_its_split_lists(tmp_path):
    year = tmp_path / "VOCdevkit" / "VOC2007"
    voc(year / "Annotations", LABELS)
    for name in *LABELS, "new.png":
        write_image(year / "JPEGImages" / name)
    write(year / "ImageSets" / "Main" / "train.txt", "a\nnew\n")
    write(year / "ImageSets" / "Main" / "cat_train.txt", "a  1\nempty -1\n")
    assert contents(read_dataset(tmp_path)) == LABELS
    train = read_dataset(tmp_path / "VOCdevkit", "train")
    assert list(contents(train)) == ["a.png"] and "1 image is not labelled" in train.problems[0]
    assert list(contents(read_dataset(year, "cat_train"))) == ["a.png", "empty.png"]
    with pytest.raises(DataError, match="no split 'test'"):
        read_dataset(year, "test")


def test_original_voc_counts_from_one_and_parts_are_not_objects(read):
    source = (
        "<source><database>The VOC2007 Database</database></source><size><width>0</width></size>"
    )
    entry = f"<name>cat</name><difficult>1</difficult><part><name>ear</name>{BOX}</part>{BOX}"
    data = read({"a.xml": f"<annotation>{source}<object>{entry}</object></annotation>"})
    assert contents(data) == {"a.png": [("cat", 10, 20, 40, 50)]}
    assert data.examples[0].ignored.tolist() == [True]


def test_a_stale_file_name_does_not_take_another_files_image(tmp_path):
    file = write_set(voc, tmp_path)
    write(tmp_path / "copy.xml", file.read_text().replace("cat", "fox"))
    data = read_dataset(tmp_path)
    assert contents(data) == LABELS and "'copy' was not found" in data.problems[0]


def test_an_emptied_file_leaves_its_image_unlabelled(tmp_path):
    write_set(voc, tmp_path).write_text("")
    data = read_dataset(tmp_path)
    assert "a.png" not in contents(data) and "a.xml is not a voc file" in data.problems[0]


def test_entities_are_refused(read):
    with pytest.raises(DataError, match="entities"):
        read({"a.xml": '<!DOCTYPE annotation [<!ENTITY x "y">]><annotation>&x;</annotation>'})


def test_imglab_in_its_declared_encoding_with_a_nameless_ignore_box(tmp_path):
    write_image(tmp_path / "a.png")
    text = """<?xml version='1.0' encoding='ISO-8859-1'?><?xml-stylesheet href='a.xsl'?>
    <dataset><name>faces</name><images><image file='a.png'>
    <box top='-2' left='3' width='20' height='30'><label>tête</label><part x='1' y='2'/></box>
    <box top='5' left='50' width='10' height='10' ignore='1'/></image></images></dataset>"""
    (tmp_path / "training.xml").write_bytes(text.encode("latin-1"))
    data = read_dataset(tmp_path, "train")
    assert contents(data) == {"a.png": [("tête", 3, -2, 23, 28), ("tête", 50, 5, 60, 15)]}
    assert data.examples[0].ignored.tolist() == [False, True]


def test_cvat_shapes(read):
    text = """<annotations><image name="a.png"><tag label="day"/>
    <box label="a" xtl="10" ytl="20" xbr="50" ybr="40" rotation="270"/>
    <polygon label="b" points="5,6;30,8;9,40"><attribute name="Ignore">true</attribute></polygon>
    <ellipse label="c" cx="30" cy="30" rx="10" ry="5"/></image></annotations>"""
    data = read({"annotations.xml": text})
    boxes = [("a", 20, 10, 40, 50), ("b", 5, 6, 30, 40), ("c", 20, 25, 40, 35)]
    assert contents(data) == {"a.png": boxes}
    assert data.examples[0].ignored.tolist() == [False, True, False]
    assert not data.problems


def test_cvat_tracks(read, tmp_path):
    for frame in range(4):
        write_image(tmp_path / "images" / f"frame_{frame:06}.PNG")
    text = """<annotations><track label="car">
    <box frame="0" outside="0" xtl="1" ytl="2" xbr="30" ybr="40"/>
    <box frame="1" outside="0" xtl="1" ytl="2" xbr="30" ybr="40"/>
    <box frame="2" outside="1" xtl="1" ytl="2" xbr="30" ybr="40"/></track></annotations>"""
    data = read({"annotations.xml": text})
    assert list(contents(data).values()) == [[("car", 1, 2, 30, 40)]] * 2 + [[]]
    assert "1 image is not labelled" in data.problems[0]
