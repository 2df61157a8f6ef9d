"""CSV, and OpenCV's lists."""

import pytest

from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError
from tests.readers.formats import contents, write, write_image

HEADER = "filename,class,xmin,ymin,xmax,ymax\n"


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nMy boxes;;\n\nFile Name;Label;X Min;Y Min;X Max;Y Max;\n;;;\na;cat;10,5;20;40;50;",
        "image;class;x1;y1;x2;y2\na.png;cat;10,5;20,000;40;50",
        "label\tpath\tx\ty\tw\th\ncat\tC:\\pictures\\A.PNG\t10.5\t20\t29.5\t30",
        "filename,class,xmin,ymin,xmax,ymax,width,height\na.png,cat,10.5,20,40,50,29.5,30",
        f'{HEADER}"a.png", "cat", "10,5", 20, 40, 50\n{HEADER}',
        "file,class,x1,y1,x2,y2,x3,y3,x4,y4\na.png,cat,12,20,40,22,38,50,10.5,48",
        "file,class,x0,y0,x1,y1,x2,y2,x3,y3\na.png,cat,12,20,40,22,38,50,10.5,48",
        "file,class,xmin,ymin,xmax,ymax,x1,y1,x2,y2,x3,y3\na.png,cat,10.5,20,40,50,1,1,2,2,3,3",
        "My boxes\na.png;10,5;20;40;50;cat",
    ],
)
def test_csv_as_people_save_it(read, text):
    data = read({"boxes.csv": text})
    assert contents(data) == {"a.png": [("cat", 10.5, 20, 40, 50)]} and not data.problems


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{HEADER}a.png,cat,1,2,"1,040",50', ":2: 1,040 could be 1040 or"),
        ("file;class;x1;y1;x2;y2\na.png;cat;1;2;1.040;50", ":2: 1.040 could be 1040 or"),
        (f"{HEADER}a.png,cat,10,5,20,40,50", ":2: expected 6 cells"),
        (f"{HEADER}a.png,cat,1,2,3", ":2, y2: expected a number"),
        (f"{HEADER}a.png,,1,2,3,4", ":2: the class name is missing"),
        (f"{HEADER}a.png,cat,1,2,3,4\n,cat,1,2,3,4", ":3: the row names no image"),
        (f'{HEADER}a.png,cat,1,2,3,4\na.png,"cat,1,2,3,4\n', ":3 is not valid CSV"),
        ("a.png,n/a,20,30,40,cat", ":1, x1: expected a number"),
        ("photo,a,b,c,d,kind\na.png,1,2,30,40,cat", " fits none"),
        ("a.png,1,2\na.png,1,2,3,4,cat", ":1: the class name is missing"),
        ("a.png,50,20,10,10,cat", ":1: .*add a header"),
    ],
)
def test_a_doubtful_csv_row_is_named(read, text, cause):
    with pytest.raises(DataError, match=f"boxes.csv{cause}"):
        read({"boxes.csv": text})


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(DataError, match="lacks a column for y2"):
        read_dataset(write(tmp_path / "boxes.csv", "file,class,x1,y1,x2\na.png,cat,1,2,3"))


def test_accents_are_one_class_however_they_are_encoded(read):
    data = read({"boxes.csv": f"{HEADER}a.png,\u00e9,1,2,3,4\na.png,e\u0301,5,6,7,8"})
    assert data.counts() == {"é": 2}


@pytest.mark.parametrize("other", ["Cat", "cat."])
def test_labels_that_are_spelt_nearly_alike_are_reported(read, other):
    data = read({"boxes.csv": f"{HEADER}a.png,cat,1,2,3,4\na.png,{other},5,6,7,8"})
    assert set(data.labels) == {"cat", other} and "two classes" in data.problems[0]


def test_csv_files_are_splits(read):
    files = {f"{name}_labels.csv": f"{HEADER}a.png,{name},1,2,3,4" for name in ("train", "test")}
    assert read(files, "test").labels == ("test",)


def test_backgrounds_beside_the_list_or_the_working_directory(tmp_path, monkeypatch):
    for name in "set/pos/my a.png", "set/neg/1.png", "elsewhere/2.png":
        write_image(tmp_path / name)
    write(tmp_path / "set" / "info.dat", '"pos\\my a.png"  1\t5 6 20 30\n')
    write(tmp_path / "set" / "bg.txt", "# scenes\nneg\\1.png\n\nelsewhere/2.png\n")
    monkeypatch.chdir(tmp_path)
    wanted = {"my a.png": [("object", 5, 6, 25, 36)], "1.png": [], "2.png": []}
    assert contents(read_dataset("set/info.dat")) == wanted


def test_a_wrong_count_is_named(read):
    with pytest.raises(DataError, match=r"info\.dat:1: a count of 2 needs 8 numbers"):
        read({"info.dat": "a.png 2 5 6 20 30"})
