import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import EXPECTED, INPUTS, REFUSALS
from tta_core import TTAError
from tta_core.inputs.class_lists import as_text, decode_class_list, load_class_list, load_classes, parse_classes
from tta_core.inputs.classes import IMAGENET, class_names, index_of, prompts, spoken
from tta_core.inputs.wordnet import imagenet_numbers, imagenet_spellings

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
    "bullets.md": "## Classes\n\n- tabby cat\n- café\n- 猫",
    "table.md": "| id | name |\n|---|---|\n| 1 | café |\n| 0 | tabby cat |\n| 2 | 猫 |",
    "title.csv": "My animals,\n,\nid,name\n0,tabby cat\n1,café\n2,猫",
    "series.csv": ",0\n0,tabby cat\n1,café\n2,猫",
    "bare-series.csv": "0\ntabby cat\ncafé\n猫",
    "r.csv": '"","x"\n"1","tabby cat"\n"2","café"\n"3","猫"',
    "floats.csv": "ClassId,SignName\n2.0,猫\n0.0,tabby cat\n1.0,café",
    "counts.csv": "name,count\ntabby cat,90\ncafé,5\n猫,40",
    "label-and-name.csv": "label,name\n2,猫\n0,tabby cat\n1,café",
    "ade.txt": "Idx\tRatio\tTrain\tName\n1\t0.15\t116\ttabby cat\n2\t0.1\t60\tcafé\n3\t0.08\t82\t猫",
    "spaced.txt": "id name\n0 tabby cat\n1 café\n2 猫",
    "colons.txt": "2: 猫\n0: tabby cat\n1: café",
    "dashes.txt": "0 - tabby cat\n1 - café\n2 - 猫",
    "brackets.txt": "[0] tabby cat\n[1] café\n[2] 猫",
    "ids-last.txt": "café: 1\ntabby cat: 0\n猫: 2",
    "name-id.txt": "tabby cat,0\ncafé,1\n猫,2",
    "devkit.txt": "n02119789 1 tabby cat\nn02100735 2 café\nn02110185 3 猫",
    "quoted.txt": '"tabby cat"\n"café"\n"猫"',
    "curly.txt": " “tabby cat”, “café”, “猫”",
    "wrapped.txt": "tabby cat, café,\n猫",
    "labelled.txt": "Classes: tabby cat, café, 猫",
    "heading.txt": "Classes:\ntabby cat\ncafé\n猫",
    "inside.txt": "'tabby cat', 'café',  # pets\n'猫'",
    "inside-dict.txt": "0: 'tabby cat',\n1: 'café',\n2: '猫'",
    "flow.txt": "[tabby cat, café, 猫]",
    "tuple.py": '"""Names."""\nimport os\nCLASSES: tuple = ("tabby cat", "café", "猫")\nROOT = os.getcwd()',
    "notebook.py": "pet_classes = ['tabby cat', 'café', '猫']\npet_templates = ['a {}.', 'the {}.']",
    "ordered.py": "C = OrderedDict({'n02123045': 'tabby cat', 'n07920052': 'café', 'n02121808': '猫'})",
    "pairs.txt": "[(1, 'café'), (0, 'tabby cat'), (2, '猫')]",
    "list.yaml": "---\n- tabby cat  # striped\n- 'café'\n- 猫",
    "pasted-yaml.txt": "path: ../pets\nnames:\n  0: tabby cat\n  1: café\n  2: 猫\ndownload: |\n  urls = ['a']",
    "card.yml": "info:\n  features:\n  - dtype:\n      names:\n"
    "        '0': tabby cat\n        '1': café\n        '2': 猫",
    "coco.json": '{"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"supercategory": "pet", "id": 7, '
    '"name": "猫"}, {"supercategory": "pet", "id": 1, "name": "tabby cat"}, {"supercategory": "x", "id": 2, '
    '"name": "café"}]}',
    "lines.jsonl": '{"id": 1, "name": "café"}\n{"id": 0, "name": "tabby cat"}\n{"id": 2, "name": "猫"}',
    "columns.json": '{"id": {"0": 2, "1": 0, "2": 1}, "name": {"0": "猫", "1": "tabby cat", "2": "café"}}',
    "records.json": '{"0": {"id": "0212-n", "label": "tabby cat"}, "1": {"id": "0792-n", "label": "café"}, '
    '"2": {"id": "0213-n", "label": "猫"}}',
    "by-name-records.json": '{"猫": {"id": 2}, "tabby cat": {"id": 0}, "café": {"id": 1}}',
    "numpy.txt": "array(['tabby cat', 'café', '猫'], dtype=object)",
    "strings.txt": "[np.str_('tabby cat'), np.str_('café'), np.str_('猫')]",
    "feature.txt": "ClassLabel(names=['tabby cat', 'café', '猫'], id=None)",
    "folders.csv": "label,folder_name\ntabby cat,c0\ncafé,c1\n猫,c2",
    "breed.csv": "breed\ntabby cat\ncafé\n猫",
    "excel.csv": "Species;;\r\ntabby cat;;\r\ncafé;;\r\n猫;;",
    "snake.tsv": "species_name\ntabby cat\ncafé\n猫",
    "pasted-column.txt": "Breed\ntabby cat\ncafé\n猫",
    "section.txt": "[classes]\ntabby cat\ncafé\n猫",
    "titled.csv": "My pets\n\nbreed\ntabby cat\ncafé\n猫",
    "spaced-out.csv": "tabby cat\r\r\ncafé\r\r\n猫\r\r\n",
    "headless.csv": "tabby cat\ncafé\n猫",
    "hyphens.txt": "0-tabby cat\n1-café\n2-猫",
    "padded.txt": "01-tabby cat\n02-café\n03-猫",
    "unknown-id.csv": "Nr;Tier\n3;猫\n0;tabby cat\n1;café",
    "index-and-id.csv": ",num,animal\n0,2,猫\n1,0,tabby cat\n2,1,café",
    "unknown-id.jsonl": '{"y": 1, "name": "café"}\n{"y": 0, "name": "tabby cat"}\n{"y": 2, "name": "猫"}',
    "keyed-rows.json": '{"2": ["n02121808", "猫"], "0": ["n02123045", "tabby cat"], "1": ["n07920052", "café"]}',
    "few.csv": "name,count\ntabby cat,3\ncafé,1\n猫,2",
    "arrows.txt": "1 -> café\n0 -> tabby cat\n2 -> 猫",
    "arrows-last.txt": "café => 1\ntabby cat => 0\n猫 => 2",
    "dashes-last.txt": "café - 1\ntabby cat - 0\n猫 - 2",
    "brackets-last.txt": "café (1)\ntabby cat (0)\n猫 (2)",
    "printed.txt": "Class 0: tabby cat\nClass 1: café\nClass 2: 猫",
    "r.txt": '"1" "tabby cat"\n"2" "café"\n"3" "猫"',
    "lettered.txt": "a) tabby cat\nb) café\nc) 猫",
    "tight.txt": "-tabby cat\n-café\n-猫",
    "tasks.md": "+ [ ] tabby cat\n+ [x] café\n+ [ ] 猫",
    "bold.md": "1. **tabby cat**\n2. **café**\n3. **猫**",
    "code.md": "`tabby cat`, `café`, `猫`",
    "column.md": "| name |\n|---|\n| tabby cat |\n| café |\n| 猫 |",
    "ls.txt": "tabby cat/\ncafé/\n猫/",
    "sentence.txt": "tabby cat, café, and 猫.",
    "invisible.txt": "tabby cat\u200b\n\ufeffcafé\n猫",
    "invisible-lines.txt": "tabby cat\n\u200b\n\ufeff # more\ncafé\n\u3000\n猫",
    "comments.txt": "tabby cat  # striped, mostly\ncafé\n猫\t# 1 of 2",
    "comments-and-commas.txt": "tabby cat,  # striped\ncafé, // a place\n猫",
    "comments.csv": "name, # of images\ntabby cat,90 # many\ncafé,5\n猫,40",
    "numbers-in-comments.txt": "café  # 1\ntabby cat  # 0\n猫  # 2",
    "hash-column.md": "| # | name |\n|---|---|\n| 1 | café |\n| 0 | tabby cat |\n| 2 | 猫 |",
    "prefixed.txt": "c1: café\nc0: tabby cat\nc2: 猫",
    "prefixed-commas.txt": "class_1,tabby cat\nclass_2,café\nclass_3,猫",
    "prefixed-padded.txt": "C01 tabby cat\nC02 café\nC03 猫",
    "suffixes.txt": "café_1, tabby cat_0, 猫_2",
    "padded-suffixes.txt": "tabby cat-01\ncafé-02\n猫-03",
    "uniq.txt": "     12 tabby cat\n      1 café\n     12 猫",
    "uniq-mac.txt": "   3 tabby cat\n   1 café\n   2 猫",
    "uniq-pasted.txt": "120 tabby cat\n     45 café\n      7 猫",
    "aligned.txt": "name      count\ntabby cat 120\ncafé      45\n猫        45",
    "shares.txt": "tabby cat   60.5%\ncafé        30%\n猫          9.5%",
    "single-spaces.txt": "name count\ntabby cat 120\ncafé 45\n猫 7",
    "aligned-ids.txt": "café      1\ntabby cat 0\n猫        2",
    "printed-frame.txt": "        name  count\n0  tabby cat    120\n1       café     45\n2         猫      7",
    "value-counts.txt": "label\ntabby cat    120\ncafé          45\n猫             7\nName: count, dtype: int64",
    "sparse-ids.csv": "tabby cat,10\ncafé,20\n猫,50",
    "wrapped-semicolons.txt": "tabby cat; café;\n猫",
    "by-row.json": '{"0": {"id": 7, "name": "猫"}, "1": {"id": 2, "name": "tabby cat"}, '
    '"2": {"id": 3, "name": "café"}}',
    "gaps.json": '["", "tabby cat", null, "café", "猫"]',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", FILES)
def test_a_list_as_people_save_it(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert load_classes(tmp_path / name) == NAMES


@pytest.mark.parametrize("case", [case for case in EXPECTED if case.startswith("classes/")])
def test_a_list_as_it_is_published(case):
    for read in (load_classes, lambda path: parse_classes(path.read_text("utf-8"))):  # opened, and pasted
        if "refuse" in EXPECTED[case] or case.endswith("extra_key.json"):
            with pytest.raises(TTAError, match=REFUSALS[case]):
                read(INPUTS / case)
        else:
            assert list(map(spoken, read(INPUTS / case))) == list(map(spoken, EXPECTED[case]["names"]))


def imagenet_files():
    """The forms that ImageNet's labels are published in, at full length, with WordNet's repeated names."""
    keys, long = list(imagenet_numbers()), [name for _, name in imagenet_spellings()]
    short = [name.partition(",")[0] for name in long]
    return {
        "synset_words.txt": ("\n".join(map("{} {}".format, keys, long)), long),
        "imagenet_classes.txt": ("\n".join(short), short),
        "synonyms.txt": ("\n".join(long), long),
        "ImageNetLabels.txt": ("\n".join(["background", *short]), ["background", *short]),
        "clsidx_to_labels.txt": (repr(dict(enumerate(long))).replace("', ", "',\n "), long),
        "numbered.txt": ("\n".join(f"{number}, {name}" for number, name in enumerate(long)), long),
        "class_index.json": (json.dumps(dict(enumerate(zip(keys, short, strict=True)))), short),
        "simple.json": (json.dumps(short, indent=1), short),
        "config.json": (
            json.dumps({"architectures": ["ViT"], "id2label": dict(enumerate(long))}, sort_keys=True),
            long,
        ),
        "synsets.txt": ("\n".join(keys), class_names(IMAGENET)),
    }


def test_imagenets_label_files():
    for name, (text, expected) in imagenet_files().items():
        assert class_names(decode_class_list(text.encode(), name).classes) == tuple(expected), name


@pytest.mark.parametrize(
    "names",
    [
        ["707-320", "727-200", "F/A-18", "A300B4"],
        ["3 wheeler", "4 door"],
        ["3-wheeler", "4-door", "18-wheeler"],
        ["1-propanol", "3-pentanol"],
        ["1-propanol", "2-butanol", "3-pentanol", "water"],
        ["A. thaliana", "B. subtilis", "C. elegans"],
        ["w/ glasses", "w/o glasses"],
        ["-ve", "+ve"],
        list("0123456789"),
        ["YouTube", "Vimeo", "Twitch"],
        ["YouTube", "TikTok", "WhatsApp", "Instagram"],
        ["1 star", "2 stars", "3 stars"],
        ["1 euro", "2 euro", "10 cent", "20 cent"],
        ["Formula 1", "Boeing 747", "Apollo 11"],
        ["grade 0", "grade 1", "grade 2"],
        ["2012 Acura RL", "2012 Audi S4", "2007 BMW 6 Series"],
        ["18 - 25 years", "26 - 35 years", "36 - 50 years"],
        ["1 person", "2 people", "3 people"],
        ["Normal 0", "Stage 1", "Stage 2"],
        ["Falcon 1", "Saturn 5", "Ariane 4"],
        ["1 January", "14 February", "25 December"],
        [f"{1960 + number} {name}" for number, name in enumerate("ABCDEFGHIJK")],
        ["16:9 screen", "4:3 screen"],
        ["Speed limit (20km/h)", "and/or", "Dr. Who"],
        ["[unknown]", "cat", "(none)"],
        ["C#", "Room #1", "F# minor"],
        ["#cats", "#dogs"],
        ["M1 Abrams", "M4 Sherman", "M26 Pershing"],
        ["T1 weighted", "T2 weighted"],
        ["level_0", "level_1", "level_2"],
        ["F-16", "B-52", "C-130"],
        ["0-1", "1-2"],
        ["limit (30)", "limit (50)"],
        ["no", "null", "007", "index"],
    ],
    ids=lambda names: names[0],
)
def test_names_that_only_resemble_a_rule_stay_as_they_are(names):
    as_yaml = "names:\n" + "".join(f"- {name if name.isalnum() else repr(name)}\n" for name in names)
    for text in ("\n".join(names), ", ".join(names), json.dumps(names), as_yaml):
        assert parse_classes(text) == tuple(names)
    assert load_classes(names) == tuple(names)


@pytest.mark.parametrize(
    "text",
    [
        "(0, 2)\n(4, 6)\n(8, 12)",
        "Ford Mustang, 1967\nFiat 500, 1957",
        "1,000 yen\n5,000 yen\n10,000 yen",
        "1,2-dichloroethane\n2,4-dinitrophenol",
    ],
)
def test_so_do_names_with_commas_and_numbers(text):
    assert parse_classes(text) == load_classes(text.splitlines()) == tuple(text.splitlines())


@pytest.mark.parametrize(
    ("first", "name"),
    [
        *((first, "a.csv") for first in ("dog breed", "AnimalType", "animal", "Column1", "Unnamed: 0", "x", "Tier")),
        ("bird", "garden_birds.tsv"),
        ("0", "a.txt"),
        ("3", "a.txt"),
    ],
)
def test_a_first_line_that_may_be_a_header_is_asked_about(first, name):
    def read(*top):
        return decode_class_list("\n".join([*top, "owl", "heron", "wren"]).encode(), name).classes

    with pytest.raises(TTAError, match=f"“{first}” could be a header or a class"):
        read(first)
    assert read("name") == ("owl", "heron", "wren")
    assert read("name", first) == (first, "owl", "heron", "wren")


@pytest.mark.parametrize(
    "names",
    [
        "cat, dog, fox, owl",
        "Glioma, Meningioma, Pituitary, Normal",
        "Persian cat, dog, fox, owl",
        "Beagle, pug, husky, collie",
        "background, Car, Bus, Tram",
        "animal, person, vehicle",
        "first class, second class, cargo",
        "species, genus, family",
        "class 1, class 2, class 3",
        "a, b, c, d",
        "0, 1, 2, plus",
    ],
)
def test_a_column_with_no_header_keeps_its_first_name(names):
    assert decode_class_list(names.replace(", ", "\n").encode(), "cats_and_dogs.csv").classes == tuple(
        names.split(", ")
    )


def test_a_count_that_hyphens_join_to_the_names_is_asked_about():
    names = ("1-propanol", "2-butanol")
    for text in ("\n".join(names), ", ".join(names), json.dumps(names)):
        with pytest.raises(TTAError, match=r"“1-propanol” could be an id or a part of the name.*exact_names"):
            parse_classes(text)
    for text in (json.dumps({"exact_names": names}), "1. 1-propanol\n2. 2-butanol", "0,1-propanol\n1,2-butanol"):
        assert parse_classes(text) == names
    assert load_classes([f"{number}-{name}" for number, name in enumerate("abcdefghij", 1)]) == tuple("abcdefghij")


@pytest.mark.parametrize(
    "names",
    [
        ("1 bedroom", "2 bathrooms"),
        ("Falcon 1", "Ariane 2"),
        ("otter_1", "heron_2"),
        ("M1 Abrams", "M2 Bradley"),
        ("otter: 50", "heron: 50"),
        ("otter (120 images)", "heron (45 images)"),
        tuple(f"{name} 50" for name in "abcdefghij"),
    ],
    ids=lambda names: names[0],
)
def test_numbers_that_may_belong_to_the_names_are_asked_about(names):
    for text in ("\n".join(names), ", ".join(names), json.dumps(names)):
        with pytest.raises(TTAError, match=r"or a part of the name.*exact_names"):
            parse_classes(text)
    assert parse_classes(as_text(names)) == names


@pytest.mark.parametrize(
    "text",
    [
        "otter,120\nheron,45\nowl,300",
        "otter,50\nheron,50\nowl,50",
        "5\totter\n1\theron\n3\towl",
        "otter   120\nheron    45\nowl     300",
        "otter: 120\nheron: 45\nowl: 300",
        '{"otter": 120, "heron": 45, "owl": 300}',
        "Counter({'otter': 120, 'heron': 45})",
    ],
)
def test_numbers_that_may_be_counts_do_not_set_the_order(text):
    with pytest.raises(TTAError, match=r"for “otter”, could be ids or counts.*“id” or “count”"):
        parse_classes(text)


def test_a_header_or_a_mark_tells_ids_from_counts():
    assert parse_classes("name,count\notter,120\nheron,45") == ("otter", "heron")
    for text in ("name,id\notter,120\nheron,45", "120: otter\n45: heron", '{"120": "otter", "45": "heron"}'):
        assert parse_classes(text) == ("heron", "otter")


@pytest.mark.parametrize("lines", [("cat, dog, fox", "owl"), ("cat, dog", "fox, owl"), ("cat; dog; fox", "owl; hen")])
def test_lines_that_may_be_a_wrapped_list_are_asked_about(lines):
    with pytest.raises(TTAError, match=f"“{lines[0]}” could be one class or several"):
        parse_classes("\n".join(lines))
    separator = lines[0][3]
    assert parse_classes(f"{separator}\n".join(lines))[:4] == ("cat", "dog", "fox", "owl")
    assert parse_classes("\n".join(f'"{line}"' for line in lines)) == lines


def test_synonyms_need_no_quotes_if_they_are_imagenets_or_have_an_id():
    names = ("tench, Tinca tinca", "goldfish, Carassius auratus")
    assert parse_classes("\n".join(names)) == names
    assert parse_classes("1. Paris, France\n2. Rome, Italy") == ("Paris, France", "Rome, Italy")


def test_caltechs_names_keep_their_first_line():
    names = ("Faces", "Faces_easy", "Leopards", "Motorbikes", "accordion", "airplanes", "anchor", "car_side")
    for file in ("caltech101.csv", "classes.csv", "classes.txt"):
        for listed in (names, ("BACKGROUND_Google", *names)):
            assert decode_class_list("\n".join(listed).encode(), file).classes == listed


def test_class_to_idx_is_read_the_right_way_round_when_its_keys_are_ids():
    assert load_classes({"n01443537": 1, "n01440764": 0}) == ("tench", "goldfish")
    assert load_classes({"50": 1, "10": 0}) == load_classes({0: "10", 1: "50"}) == ("10", "50")


def test_camel_case_is_split_where_the_whole_list_has_it():
    names = parse_classes("1 ApplyLipstick\n2 Archery\n3 HighJump\n4 YoYo")
    assert names == ("Apply Lipstick", "Archery", "High Jump", "Yo Yo")
    assert index_of("HighJump", names) == 2
    assert parse_classes("SeaLake, PineForest, salt marsh")[0] == "SeaLake"


@pytest.mark.parametrize(
    "given", [{2: "owl", 0: "otter"}, {"owl": 2, "otter": 0}, {"names": ["otter", "owl"]}, {"a": ["x"], "b": ["y"]}]
)
def test_a_dict_is_read_like_its_json(given):
    def outcome(read):
        try:
            return read()
        except TTAError as error:
            return str(error)

    assert outcome(lambda: load_class_list(given).classes) == outcome(lambda: parse_classes(json.dumps(given)))
    assert "a" in given or load_classes(given) == ("otter", "owl")


def test_commas_stay_in_names_that_have_a_line_each():
    assert parse_classes("tench, Tinca tinca\ngoldfish") == ("tench, Tinca tinca", "goldfish")
    assert parse_classes('"Washington, D.C.", Paris') == ("Washington, D.C.", "Paris")


@settings(max_examples=300)
@given(
    st.lists(st.from_regex(r"(label|n01440764|[01] a|/a/ab|[-#,:'a{\[1]){1,3}", fullmatch=True), min_size=2, max_size=4)
)
def test_any_names_survive_the_pages_text_box(names):
    names = tuple(names)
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
        (b"0,cat\n1,dog\n1,fox", "a.csv", "id 1 is given to more than one"),
        (b"id,name\n0,cat\n1,dog\n2,fox\nTotal,3", "a.csv", "“Total” is not numbered"),
        (b"Read me first\nn01440764 a\nn01443537 b\nn01484850 c", "a.txt", "“Read me first” has no id"),
        (b"n99999998\nn99999999", "a.txt", "not one of ImageNet's"),
        (b"/m/01g317\n/m/0199g", "a.txt", "looks like an id"),
        (b'{"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}', "a.json", "looks like an id"),
        ("\n".join(map(str, range(1000))).encode(), "a.txt", "only numbers"),
        (b"My pets\n\ncat\ndog", "a.csv", "“My pets” could be a header"),
        (b"otter   1,200\nheron   45\nowl   300", "a.txt", "“1,200” is not numbered"),
        (b"'cat', 'dog'\n'owl', 'hen'", "a.txt", "one class or several"),
        (b"otter #shy\nheron", "a.txt", "could begin a comment"),
        (b"otter\n#owl\nheron", "a.txt", "could begin a comment"),
        (b"train/cat\ntrain/dog", "a.txt", "looks like a path"),
        (b"<li>cat</li>\n<li>dog</li>", "a.txt", "looks like code"),
        (b"{\\rtf1\\ansi\n\\f0 cat\\\ndog}", "a.rtf", "Save it as plain text"),
        (b"a/1.jpg 0\nb/2.jpg 1", "a.txt", "looks like a path"),
        (b"/a/airfield 2\n/a/alcove 1\n/a/alley 2", "a.txt", "looks like a path"),
        (b"item {\n  id: 1\n  name: 'cat'\n}", "a.pbtxt", "looks like code"),
        (b"const names = ['cat',\n'dog'];", "a.js", "looks like code"),
        (b'names <- c("cat", "dog")', "a.R", "looks like code"),
        (b"classes = 80\nnames = coco.names", "a.data", "looks like code"),
        (b"<names>\n<name>cat</name>\n<name>dog</name>\n</names>", "a.xml", "looks like code"),
        (b"Abyssinian_100 1 1 1\nAbyssinian_101 1 1 1", "a.txt", "several columns"),
        (b"id,name\n0,\n1,", "a.csv", "is empty"),
        (b"Label, Latin Name, Common Name\nn0 , alouatta\t , howler\nn1 , cebus\t , capuchin", "a.txt", "several col"),
        (b"a photo of a {}.\nart of the {}.", "a.txt", "a prompt template"),
        (b"Birds:\nowl\nFish:\ntench", "a.txt", "looks like a heading"),
        (b"id,label\n" + b"".join(b"%d,%d x\n" % (n, n % 2) for n in range(9)), "a.csv", "labels of images"),
        (b"train: a/b\nnc: 2", "a.yaml", "holds no list"),
        (b"names: [cat, dog", "a.yaml", "not valid YAML"),
        (
            b"a: &a [x]\n" + b"".join(b"%c: &%c [%s]\n" % (n + 1, n + 1, b"*%c," % n * 9) for n in range(97, 120)),
            "a.yaml",
            "several lists",
        ),
        (b"[" * 10**5, "a.json", "not valid JSON"),
        (b"cat\n\x01\x02", "a.txt", "not text"),
        ("\n".join(f"c{number}" for number in range(25_001)).encode(), "a.txt", "limit is 25,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_list_is_named(content, name, message):
    with pytest.raises(TTAError, match=message):
        decode_class_list(content, name)


@settings(max_examples=1500)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 50), st.integers(0, 50), st.text('\n\t,;"[]{}0:a #', max_size=4))
def test_a_damaged_list_gives_names_or_a_clear_error(name, start, length, patch):
    try:
        names = decode_class_list((FILES[name][:start] + patch + FILES[name][start + length :]).encode(), name).classes
    except TTAError:
        return
    assert len(names) >= 2
    assert all(each and each == each.strip() for each in names)
