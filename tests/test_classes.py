import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tta_core import TTAError
from tta_core.inputs.classes import IMAGENET, as_text, class_names, decode_classes, load_classes, parse_classes, prompts

NAMES = ("tabby cat", "café", "猫")
FILES = {
    "lines.txt": "tabby cat\ncafé\n猫\n",
    "windows.txt": "tabby cat\r\ncafé\r\n猫",
    "old-mac.txt": "tabby cat\rcafé\r猫",
    "untidy.txt": "\n  tabby \u00a0cat \t\n\n\tcafé\n猫  \n \n",
    "decomposed.txt": "tabby cat\ncafe\u0301\n猫",
    "commas.txt": "tabby cat, café,猫,",
    "semicolons.txt": "tabby cat; café; 猫",
    "tabs.txt": "tabby cat\tcafé\t猫",
    "ideographic.txt": "tabby cat、café、猫",
    "header.txt": "Class name\ntabby cat\ncafé\n猫",
    "column.csv": 'label\n"tabby cat"\ncafé\n猫\n',
    "row.CSV": '"tabby cat","café","猫"\r\n',
    "numbered.csv": "0,tabby cat\n1,café\n2,猫",
    "indexed.csv": "id;animal\n0;tabby cat\n1;café\n2;猫\n;\n",
    "pandas.csv": ",name\n0,tabby cat\n1,café\n2,猫",
    "described.csv": "name,notes\ntabby cat,striped\ncafé,\n猫,a cat",
    "remarks.csv": 'sep=;\n# Exported today\nid;name\n0;"tabby\ncat"\n1;café\n2;猫',
    "fenced.txt": "```\ntabby cat,\ncafé,\n猫\n```",
    "pasted.txt": "id,name\n0,tabby cat\n1,café\n2,猫",
    "wordnet.txt": "n02123045 tabby cat\nn07920052 café\nn02121808 猫",
    "ordinals.txt": "1. tabby cat\n2. café\n3. 猫",
    "list.json": '["tabby cat", "café", "猫"]',
    "wrapped.json": '{"classes": ["tabby cat", "café", "猫"]}',
    "by-index.json": '{"2": "猫", "0": "tabby cat", "1": "café"}',
    "by-name.json": '{"猫": 2, "tabby cat": 0, "café": 1}',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", FILES)
def test_a_list_as_people_save_it(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert load_classes(tmp_path / name) == NAMES


def test_commas_stay_in_names_that_have_a_line_each():
    assert parse_classes("tench, Tinca tinca\ngoldfish") == ("tench, Tinca tinca", "goldfish")
    assert parse_classes('"Washington, D.C.", Paris') == ("Washington, D.C.", "Paris")


@pytest.mark.parametrize(
    "names", [("label", "cap"), ("0 a", "1 b"), ("3 wheeler", "4 door"), ("# x", "[1]", "y,"), NAMES]
)
def test_names_survive_the_pages_text_box(names):
    assert parse_classes(as_text(names)) == names


def test_imagenet_keeps_its_repeated_names():
    names = class_names(load_classes("imagenet"))
    assert (len(names), names.count("missile"), names[967]) == (1000, 2, "espresso")
    assert load_classes(names) == IMAGENET


def test_prompts_read_underscores_as_spaces_and_names_as_text():
    assert prompts(["red_fox", "{0} {}"], "a {} in {x}.") == ("a red fox in {x}.", "a {0} {} in {x}.")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b" \n\n", "a.txt", "is empty"),
        (b"\r\n", "a.csv", "is empty"),
        (b"cat", "a.txt", "only one name"),
        (b"red_fox\ncat\nRed Fox", "a.txt", "“Red Fox” is listed twice"),
        ("café\nthé".encode("cp1252"), "a.txt", "Save it as UTF-8"),
        (b"cat,small\ndog,large", "a.csv", "several columns"),
        (b'["cat", "dog"', "a.json", "not valid JSON"),
        (b"My animals\nname\ncat\ndog", "a.csv", "“name” looks like a header"),
        (b'["cat", 3]', "a.json", "must be text"),
        (b"cat\n\x01\x02", "a.txt", "not text"),
        ("\n".join(f"c{number}" for number in range(25_001)).encode(), "a.txt", "limit is 25,000"),
    ],
    ids=range(11),
)
def test_a_bad_list_is_named(content, name, message):
    with pytest.raises(TTAError, match=message):
        decode_classes(content, name)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 50), st.integers(0, 50), st.text('\n\t,;"[]{}0:a ', max_size=4))
def test_a_damaged_list_gives_names_or_a_clear_error(name, start, length, patch):
    try:
        names = decode_classes((FILES[name][:start] + patch + FILES[name][start + length :]).encode(), name)
    except TTAError:
        return
    assert len(set(names)) == len(names) >= 2
    assert all(each and each == each.strip() for each in names)
