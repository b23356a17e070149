import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.errors import InkdigitError
from inkdigit.reading import Rule
from inkdigit.reading.lists import read_choices, read_labels, read_names, read_roster


def saved(folder, text, encoding="utf-8"):
    path = folder / "list.csv"
    path.write_bytes(text.encode(encoding))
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
        "No,Name,Student number\n1,Ada,007\n2,Bo,120\n",
        "No.,Roll,Mark\n1,007,5\n2,120,6\n",
        "StudentID,Phone number\n007,555\n120,556\n,557\n",
        "Class ID,Student number,Name\n55,007,Ada\n55,120,Bo\n",
        "sep=;\rid;name\r007;Ada\r120;Bo\r",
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
        ("No,Matrikel\n1,007\n2,120\n", "several numbers"),
        ("id,name\nA7,Ada\n12,Bo\n", "line 2.*'A7'"),
        ("id,name,group\n7,Ada,A\n8,Smith, Ann,B\n", "line 3 has 4 cells.*in quotes"),
        ("7,Ada\n8,Smith, Ann\n9,Bo\n", "line 2 has 3 cells"),
        ("id\n007\n1.2E+11\n", "line 3.*format the column as text"),
    ],
)
def test_unclear_choices_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InkdigitError, match=rf"list\.csv: .*{cause}"):
        read_choices(saved(tmp_path, text))


@pytest.mark.filterwarnings("ignore:.*guessed")
def test_choices_keep_decimal_commas_and_the_wider_notation(tmp_path):
    assert read_choices(saved(tmp_path, "mark\n0,5\n1\n1,5\n")) == ["0,5", "1", "1,5"]
    texts = ["3½", "½", "13/20", "10:45", "26/11/2022", "+3", ".5"]
    assert read_choices(saved(tmp_path, "\n".join(texts), "cp1252")) == texts


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Hélène Lefèvre,Anaïs Côté,Benoît", "cp1252"),
        ("Íñigo Muñoz,João Simões,Niccolò Cantù", "cp1252"),
        (
            "Søren Sæther,Åsa Sjögren,Jürgen Weiß,Seán O\N{RIGHT SINGLE QUOTATION MARK}Brien",
            "cp1252",
        ),
        ("Łukasz Wiśniewski,Małgorzata Dąbrowska,Paweł Zając,Józef Woźniak", "cp1250"),
        ("Łukasz", "cp1250"),
        ("Michał Nowak,Anna Kowalska,Paweł Mazur", "cp1250"),
        ("Jiří Dvořák,Kateřina Černá,Tomáš Novák", "cp1250"),
        ("Ayşe Yılmaz,Çağla Şahin,Barış Doğan", "cp1254"),  # noqa: RUF001
        ("Иван Петров,Ольга Смирнова", "cp1251"),
    ],
)
def test_names_in_a_code_page_are_read_and_the_guess_is_said(tmp_path, names, encoding):
    text = "id;name\r\n" + "".join(f"1{n};{name}\r\n" for n, name in enumerate(names.split(",")))
    with pytest.warns(UserWarning, match=rf"list\.csv is not UTF-8.*'{names.split()[0]}'"):
        roster = read_roster(saved(tmp_path, text, encoding))
    assert [name for (name,) in roster.rows.values()] == names.split(",")


@pytest.mark.filterwarnings("ignore:.*guessed")
@pytest.mark.parametrize(
    ("few", "encoding"),
    [
        ("Łukasz Nowak", "cp1250"),
        ("Michał Wójcik,Małgorzata Zając", "cp1250"),
        ("Jiří Dvořák", "cp1250"),
        ("Ольга Смирнова", "cp1251"),
        *((few, "cp1252") for few in ("Zoë Brontë", "José Muñoz", "Søren Berg", "£12.50", "±2,¼")),
    ],
)
def test_a_few_names_among_english_ones_decide_the_code_page(tmp_path, few, encoding):
    firsts, lasts = ("John", "Mary", "Peter", "Susan", "Harry"), ("Smith", "Jones", "Brown", "Hall")
    names = [f"{first} {last}" for first in firsts for last in lasts] + few.split(",")
    text = "id;name\r\n" + "".join(f"1{n};{name}\r\n" for n, name in enumerate(names))
    assert [name for (name,) in read_roster(saved(tmp_path, text, encoding)).rows.values()] == names


@pytest.mark.parametrize(("name", "encoding"), [("Łukasz", "cp1250"), ("Ayşe", "cp1254")])
def test_no_guess_at_a_name_is_silent(tmp_path, name, encoding):
    with pytest.warns(UserWarning, match="save it as CSV UTF-8"):
        read_roster(saved(tmp_path, f"id;name\n7;{name}\n", encoding))


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id\n7\n".encode("utf-16")[:-1], "cut short"), (b"PK\3\4" + bytes(40), "is not text")],
)
def test_a_list_that_cannot_be_decoded_is_refused(tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(InkdigitError, match=rf"list\.csv: .*{cause}"):
        read_choices(tmp_path / "list.csv")


@pytest.mark.filterwarnings("ignore:.*guessed")
@given(
    st.lists(
        st.from_regex(r"[A-ZÉÖ][a-z][a-zéüñçøß]{1,6}", fullmatch=True), min_size=1, max_size=4
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_names_come_along_in_any_encoding(tmp_path_factory, names, encoding):
    text = "name;id\r\n" + "".join(f"{name};0{n}\r\n" for n, name in enumerate(names))
    roster = read_roster(saved(tmp_path_factory.mktemp("list"), text, encoding))
    assert roster.rows == {f"0{n}": (name,) for n, name in enumerate(names)}


@pytest.mark.parametrize(
    "text",
    [
        "Ada Lee\nBo 't Hooft\n",
        "Class 5\n\nid;Name\n1;Ada Lee\n2;Bo 't Hooft\n",
        "First name,Surname,Group\nAda,Lee,A\nBo,'t Hooft,B\n",
    ],
)
def test_names_as_people_save_them(tmp_path, text):
    assert list(read_names(saved(tmp_path, text)).rows) == ["Ada Lee", "Bo 't Hooft"]


@pytest.mark.parametrize("text", ["13/20", "10:45", "3½", "+3.5"])
def test_masks_take_the_wider_notation(text):
    expected = Rule.expecting(["".join("#" if each.isdecimal() else each for each in text)])
    assert expected.allows(text)
    assert not expected.allows("".join(filter(str.isdecimal, text)) + "1")


@pytest.mark.parametrize("pattern", ["((#{99}){99}){99}", "(" * 40 + "#" + ")+" * 40])
def test_nested_repeats_are_refused(pattern):
    with pytest.raises(InkdigitError, match="repeats"):
        Rule.expecting([pattern])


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["闺厕溉巴闺厕溉巴闺", "Ζωή", "Åsa", "ŞÇĞ"])
def test_a_name_in_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    path = tmp_path / "class.csv"
    path.write_text(f"id,name\n41,{name}\n" + "".join(f"{n},Student\n" for n in range(9)), "utf-8")
    assert read_roster(path).rows["41"] == (name,)
