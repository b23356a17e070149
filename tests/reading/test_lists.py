import pytest

from inkdigit.errors import InkdigitError
from inkdigit.reading.lists import read_choices, read_labels


def saved(folder, text):
    path = folder / "list.csv"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "007\n120\n",
        "\ufeffID\r\n007\r\n\r\n120\r\n,,\r\n",
        "Class of 2026\n\nName;Student ID;Age\nAda;007;11\nBo;120;12\n",
        'Year,2026\nname,id\n"Lee, Ada",="007"\nBo,\'120\n',
        "No\tId\n1\t007\n2\t120",
        "007,Ada\n120,Bo\n",
    ],
)
def test_choices_as_people_save_them(tmp_path, text):
    assert read_choices(saved(tmp_path, text)) == ["007", "120"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Ada\nBo\n", "holds no numbers"),
        ("1,007\n2,120\n", "several numbers"),
        ("id\n007\n1.2E+11\n", "line 3.*format the column as text"),
    ],
)
def test_unclear_choices_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InkdigitError, match=rf"list\.csv: .*{cause}"):
        read_choices(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        'file,text\na.png,"07,5"\nb.png,\n',
        "\ufeffMy crops\r\n\r\nText;File\r\n07,5;a.png\r\n;b.png\r\n;\r\n",
        "FILE\tTEXT\tnote\na.png\t07,5\tfaint\nb.png\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    pictures = [tmp_path / "a.png", tmp_path / "b.png"]
    for picture in pictures:
        picture.touch()
    assert read_labels(saved(tmp_path, text)) == [(pictures[0], "07,5"), (pictures[1], "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,1\n", "header"),
        ("file,text\na.png,7,5\n", "line 2.*quotes"),
        ("file,text\nc.png,7\n", "line 2.*c.png"),
        ("file,text\na.png,seven\n", "line 2.*not a plain number"),
    ],
)
def test_bad_labels_name_the_line(tmp_path, text, cause):
    (tmp_path / "a.png").touch()
    with pytest.raises(InkdigitError, match=cause):
        read_labels(saved(tmp_path, text))
