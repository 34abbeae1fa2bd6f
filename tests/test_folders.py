import json

import pytest

from tests.conftest import EXPECTED, INPUTS, REFUSALS
from tests.test_classes import imagenet_files
from tta_core import TTAError
from tta_core.inputs.classes import IMAGENET, class_names, spoken
from tta_core.inputs.folders import read_folder


def make(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(b"not decoded")
    return root


def names_by_image(data):
    return {image: class_names(data.classes)[label] for image, label in data.images.items()}


class TestLayouts:
    def test_words_with_stray_files(self, tmp_path):
        strays = ".DS_Store", "README.txt", "red_fox/Thumbs.db", "red_fox/._a.jpg", "__MACOSX/cat/b.jpg", ".cache/c.jpg"
        data = read_folder(make(tmp_path, "red_fox/a.JPG", "espresso/deep/b.heic", *strays))
        assert names_by_image(data) == {"espresso/deep/b.heic": "espresso", "red_fox/a.JPG": "red_fox"}
        assert list(read_folder(tmp_path, IMAGENET).images.values()) == [967, 277]

    @pytest.mark.parametrize("folders", [("n03773504", "n04008634", "n07920052"), ("657", "744", "967")])
    def test_wordnet_ids_and_numbers(self, tmp_path, folders):
        root = make(tmp_path / "imagenetv2-top-images", *(f"{name}/a.jpeg" for name in folders))
        assert read_folder(root).classes == ("missile", "missile", "espresso")
        assert list(read_folder(root).images.values()) == [0, 1, 2]
        assert list(read_folder(root, IMAGENET).images.values()) == [657, 744, 967]

    def test_numbers_are_imagenets_by_themselves_only_if_all_are_there(self, tmp_path):
        notes = make(tmp_path / "notes", "10/a.png", "20/a.png", "50/a.png", "100/a.png")
        with pytest.raises(TTAError, match=r"only numbered, 10 to 100\. Give their names .* “10,otter”"):
            read_folder(notes)
        (tmp_path / "names.txt").write_text("10,10 euros\n20,20 euros\n50,50 euros\n100,100 euros")
        assert names_by_image(read_folder(notes, tmp_path / "names.txt"))["50/a.png"] == "50 euros"
        assert read_folder(make(notes, *(f"{number}/a.png" for number in range(1000)))).classes == IMAGENET
        with pytest.raises(TTAError, match="numbered 1000"):
            read_folder(make(tmp_path / "imagenet", "0/a.png", "1000/a.png"))

    def test_numbers_go_by_value_and_can_index_a_list(self, tmp_path):
        make(tmp_path, "2/a.png", "10/a.png")
        assert list(names_by_image(read_folder(tmp_path, IMAGENET)).values()) == ["brambling", "great white shark"]
        assert names_by_image(read_folder(tmp_path, tuple("abcdefghij"))) == {"10/a.png": "j", "2/a.png": "b"}
        assert names_by_image(read_folder(tmp_path, ("10", "2"))) == {"10/a.png": "10", "2/a.png": "2"}
        make(tmp_path, "0/a.png")
        assert names_by_image(read_folder(tmp_path, tuple("abcdefghijk")))["2/a.png"] == "c"

    def test_no_image_is_dropped_unmentioned(self, tmp_path):
        data = read_folder(make(tmp_path, "cat/no extension", "dog/a.ppm", "dog/notes.txt", "loose.jpg"))
        assert list(data.images) == ["cat/no extension", "dog/a.ppm"]
        assert "less 1 outside" in data.layout

    def test_a_coop_split(self, tmp_path):
        make(
            tmp_path,
            "101_ObjectCategories/Faces/1.jpg",
            "101_ObjectCategories/Faces/2.jpg",
            "101_ObjectCategories/ant/1.jpg",
        )
        split = {"train": [["Faces/2.jpg", 0, "face"]], "test": [["Faces/1.jpg", 0, "face"], ["ant/1.jpg", 1, "ant"]]}
        (tmp_path / "split_zhou_Caltech101.json").write_text(json.dumps(split))
        for path in (tmp_path, tmp_path / "split_zhou_Caltech101.json"):
            assert names_by_image(read_folder(path)) == {"Faces/1.jpg": "face", "ant/1.jpg": "ant"}
            assert read_folder(path).root.name == "101_ObjectCategories"

    @pytest.mark.parametrize(
        ("paths", "classes", "message"),
        [
            (["a.jpg"], None, "one folder for each class"),
            (["train/cat/a.jpg", "test/cat/a.jpg"], None, "not classes"),
            (["n07920052/a.jpg", "n99999999/a.jpg"], None, "n99999999 is not one of ImageNet"),
            (["0/a.jpg", "1000/a.jpg"], None, "Give their names"),
            (["3/a.jpg", "7/a.jpg"], None, "Give their names"),
            ([f"{number}/a.png" for number in range(1, 103) if number != 50], None, "Give their names"),
            (["photo/dog/1.jpg", "photo/horse/1.jpg", "sketch/dog/1.jpg"], None, "lie deeper, as in photo/dog"),
            (["amazon/images/bike/1.jpg", "dslr/images/mug/1.jpg"], None, "such as .*/amazon/images"),
            (["pets/cat/1.jpg", "pets/dog/1.jpg"], None, "lie deeper"),
            (["train2017/1.jpg", "val2017/1.jpg", "extra/1.jpg"], None, "splits, not classes"),
            (["train/cat.0.jpg", "test1/1.jpg"], None, "splits, not classes"),
            (["images_part_1/1.jpg", "images_part_2/2.jpg"], None, "which are not classes"),
            (["red_fox/1.jpg", "Red Fox/1.jpg"], None, "one class to CLIP"),
            (["0/a.png", "2/a.png"], {0: "a", 1: "b", 3: "c"}, "numbered 2, which the class list lacks"),
            (["0/a.png", "1/a.png"], {1: "a", 2: "b"}, "numbered 0, which the class list lacks"),
            (["0/a.png", "1/a.png"], ["background", "a", "b"], "may not count “background”"),
            (["n01440764/a.png", "n01443537/a.png"], {"n01440764": "a", "n01484850": "goldfish"}, "not in the"),
            (["unicorn/a.jpg", "espresso/a.jpg"], IMAGENET, "“unicorn” is not in the class list"),
            (["Training/cat/a.jpg", "test/1.jpg"], None, "not classes"),
            ([f"{digit}/a.png" for digit in range(10)], None, "Give their names"),
            (["1/a.png", "2/a.png"], ("a", "b", "c"), "from 0 or from 1"),
            (["1-propanol/a", "2-butanol/a"], None, "could be an id or a part of the name.*--classes"),
            (["Falcon 1/a", "Ariane 2/a"], None, "could be an id or a part of the name.*--classes"),
            (["split_zhou_x.json"], None, "not a CoOp split file"),
        ],
    )
    def test_an_unclear_folder_is_named(self, tmp_path, paths, classes, message):
        with pytest.raises(TTAError, match=message):
            read_folder(make(tmp_path, *paths), classes)


@pytest.mark.parametrize("case", [case for case in EXPECTED if case.startswith("folders/")])
def test_a_folder_as_it_is_published(case):
    expected = EXPECTED[case]
    classes = INPUTS / expected["classes"] if "classes" in expected else None
    if case in REFUSALS:
        assert expected.keys() & {"refuse", "or_refuse"}
        with pytest.raises(TTAError, match=REFUSALS[case]):
            read_folder(INPUTS / case, classes)
    else:
        found = names_by_image(read_folder(INPUTS / case, classes))
        assert {image: spoken(name) for image, name in found.items()} == {
            image: spoken(name) for image, name in expected["labels"].items()
        }


def test_a_file_of_numbers_is_read_once_they_are_named():
    assert names_by_image(read_folder(INPUTS / "folders/flat_with_label_file", IMAGENET)) == {
        "a.png": "tench",
        "b.png": "goldfish",
    }


@pytest.mark.parametrize(
    ("paths", "classes", "names"),
    [
        (["0/a", "3/a"], {0: "otter", 1: "heron", 3: "badger", 4: "owl"}, ["otter", "badger"]),
        (["0/a", "2/a"], ["otter", "", "heron", "badger"], ["otter", "heron"]),
        (["0/a", "1/a"], INPUTS / "classes/ids_out_of_order.csv", ["otter", "heron"]),
        (["1/a", "2/a"], INPUTS / "classes/numbered_from_one.txt", ["otter", "heron"]),
        (["0/a", "7/a"], list("9876543210"), ["0", "7"]),
        (["001.Grey_Heron/a", "003.Sand_Martin/a"], INPUTS / "classes/two_ids.txt", ["Grey_Heron", "Sand_Martin"]),
        (["Forest/a", "SeaLake/a"], ["sea lake", "forest"], ["forest", "sea lake"]),
        (["F_A-18/a", "tench/a"], ["tench, Tinca tinca", "F/A-18"], ["F/A-18", "tench, Tinca tinca"]),
        (["1-propanol/a", "2-butanol/a"], {"exact_names": ["2-butanol", "1-propanol"]}, None),
        (["1-otter/a", "2-heron/a"], ["heron", "otter"], ["otter", "heron"]),
        (["otter_1/a", "heron_2/a"], ["otter", "heron"], ["heron", "otter"]),
        (["heron_1/a", "otter_0/a"], None, ["heron", "otter"]),
        (["c0/a", "c1/a"], ["c1: texting", "c0: safe driving"], ["safe driving", "texting"]),
        (["C#/a", "C++/a"], ["C", "C++", "C#"], ["C#", "C++"]),
        (["mel/a", "nv/a"], {"nv": "mole", "mel": "melanoma"}, ["melanoma", "mole"]),
        (["cat/2023/a", "dog/2023/a"], ["dog", "cat"], ["cat", "dog"]),
        (["n01440764/images/a", "n01443537/images/a"], None, ["tench", "goldfish"]),
        (["n01440764/a", "n01443537/a"], ["goldfish", "tench"], ["tench", "goldfish"]),
        (["n02088364-Beagle_dog/a", "n02110958-pug/a"], IMAGENET, ["Beagle", "pug"]),
        (["bullet_train/a", "freight_train/a", "test tube/a", "train/a"], None, None),
        (["images/a", "tables/a", "text/a"], None, None),
        (["3 wheeler/a", "707-320/a", "YouTube/a"], None, None),
    ],
)
def test_labels_find_their_classes(tmp_path, paths, classes, names):
    found = names_by_image(read_folder(make(tmp_path, *paths), classes))
    assert list(found.values()) == (names or [path.removesuffix("/a") for path in paths])


def test_ids_tell_two_classes_of_one_name_apart(tmp_path):
    make(tmp_path, "n02012849/a", "n03126707/a")
    assert list(read_folder(tmp_path, INPUTS / "classes/same_name_two_ids.txt").images.values()) == [0, 3]


def test_imagenets_label_files_fit_its_folders(tmp_path):
    folder, path = make(tmp_path / "val", "n01440764/a", "n02012849/a", "n03126707/a"), tmp_path / "list.txt"
    for name, (text, expected) in imagenet_files().items():
        path.write_text(text)
        assert list(read_folder(folder, path).images.values()) == [k + len(expected) - 1000 for k in (0, 134, 517)], (
            name
        )
    assert list(read_folder(folder, [f"類{chr(0x4E00 + k)}" for k in range(1000)]).images.values()) == [0, 134, 517]
    alphabetical = sorted(class_names(IMAGENET))
    assert names_by_image(read_folder(folder, alphabetical))["n01440764/a"] == "tench"


@pytest.mark.parametrize(
    ("name", "text", "images"),
    [
        ("labels.csv", "filename,label\n1 a.jpg,F/A-18\n2.jpg,Cessna 172", ""),
        ("labels.csv", "\ufeffMy photos;;\r\nlabel;width;path\r\nF/A-18;9;./1 a.jpg\r\nCessna 172;9;2.jpg\r\n;;", ""),
        ("labels.csv", "1 a.jpg,F/A-18\n2.jpg,Cessna 172", "images/"),
        ("labels.csv", ",id,breed\n0,1 a,F/A-18\n1,2,Cessna 172", "train/"),
        ("labels.csv", "path,split,label\n1 a.jpg,test,F/A-18\n2.jpg,test,Cessna 172\n3.jpg,train,x", ""),
        ("labels.tsv", "path\tclass_id\tclass_name\n1 a.jpg\t0\tF/A-18\n2.jpg\t1\tCessna 172", ""),
        ("labels.csv", "filename,Classes,Labels\n1 a.jpg,F/A-18,0\n2.jpg,Cessna 172,1", ""),
        ("labels.csv", "file,cifar100_label\n/1 a.jpg,F/A-18\n/2.jpg,Cessna 172", "data/"),
        ("val.txt", "1 a.jpg F/A-18\n2.jpg Cessna 172", "val/"),
        (
            "metadata.jsonl",
            '{"file_name": "1 a.jpg", "label": "F/A-18"}\n{"file_name": "2.jpg", "label": "Cessna 172"}',
            "",
        ),
        ("labels.json", '{"1 a.jpg": "F/A-18", "2.jpg": "Cessna 172"}', ""),
    ],
)
def test_a_table_of_paths_and_labels(tmp_path, name, text, images):
    make(tmp_path, f"{images}1 a.jpg", f"{images}2.jpg", f"{images}3.jpg")
    (tmp_path / name).write_text(text, "utf-8")
    for path in (tmp_path, tmp_path / name):
        data = read_folder(path)
        assert (data.root, names_by_image(data)) == (tmp_path / images, {"1 a.jpg": "F/A-18", "2.jpg": "Cessna 172"})


def test_aircrafts_lines_of_a_stem_and_a_label(tmp_path):
    make(tmp_path, "images/1514522.jpg", "images/0747566.jpg", "images/1008575.jpg")
    (tmp_path / "images_variant_test.txt").write_text("1514522 707-320\n0747566 Cessna 172\n")
    (tmp_path / "images_variant_train.txt").write_text("1008575 707-320\n")
    with pytest.raises(TTAError, match="several label files"):
        read_folder(tmp_path)
    found = names_by_image(read_folder(tmp_path / "images_variant_test.txt"))
    assert found == {"0747566.jpg": "Cessna 172", "1514522.jpg": "707-320"}


def test_a_list_beside_the_images_folder_and_tiny_imagenets_columns(tmp_path):
    make(tmp_path, "val/a.JPEG", "val/b.JPEG", "meta/val.txt")
    (tmp_path / "meta/val.txt").write_text("a.JPEG\tn01443537\t0\t32\nb.JPEG\tn01440764\t5\t9\n")
    assert names_by_image(read_folder(tmp_path / "meta/val.txt")) == {"a.JPEG": "goldfish", "b.JPEG": "tench"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file_name,text\nx/1.jpg,an otter swims\nx/2.jpg,a heron", "no column of labels"),
        ("file_name,a,b\nx/1.jpg,otter,wet\nx/2.jpg,heron,dry", "several columns"),
        ("file_name,label\nx/1.jpg,otter\nx/1.jpg,heron", "more than one label"),
        ("file_name,label\ny/1.jpg,otter\ny/2.jpg,heron", "not beside it"),
    ],
)
def test_an_unclear_table_is_named(tmp_path, text, message):
    (make(tmp_path, "x/1.jpg", "x/2.jpg") / "labels.csv").write_text(text)
    with pytest.raises(TTAError, match=message):
        read_folder(tmp_path / "labels.csv")


def test_a_table_beside_folders_matters_only_if_it_disagrees(tmp_path):
    make(tmp_path, "cat/1.jpg", "cat/2.jpg", "dog/3.jpg")
    (tmp_path / "train.txt").write_text("cat/1.jpg 0\ndog/3.jpg 1")
    assert list(names_by_image(read_folder(tmp_path)).values()) == ["cat", "cat", "dog"]
    (tmp_path / "train.txt").write_text("cat/1.jpg 0\ncat/2.jpg 1")
    with pytest.raises(TTAError, match="labels the images otherwise"):
        read_folder(tmp_path)


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "photos/cat/1.jpg", "elsewhere/2.jpg")
    (tmp_path / "photos/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/cat/again").symlink_to(tmp_path / "photos")
    assert list(read_folder(tmp_path / "photos").images) == ["cat/1.jpg", "dog/2.jpg"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "file_name,source\ncat/1.jpg,flickr\ndog/3.jpg,unsplash"),
        ("credits.txt", "cat/1.jpg CC-BY by A\ncat/2.jpg CC-BY by B"),
        ("notes.txt", "猫" * 100 + "/犬"),
        ("cat/masks/1.png", ""),
    ],
)
def test_other_files_leave_the_folders_as_the_classes(tmp_path, name, text):
    make(tmp_path, "cat/1.jpg", "cat/2.jpg", "dog/3.jpg", name)
    (tmp_path / name).write_text(text, "utf-8")
    assert names_by_image(read_folder(tmp_path)) == {"cat/1.jpg": "cat", "cat/2.jpg": "cat", "dog/3.jpg": "dog"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",id,label\n0,2,cat\n1,0,dog\n2,1,cat", {"0.jpg": "dog", "1.jpg": "cat", "2.jpg": "cat"}),
        ("file,label\n9.jpg,cat\n0.jpg,dog\n1.jpg,cat", {"0.jpg": "dog", "1.jpg": "cat", "9.jpg": "cat"}),
        ("id,label\n9,cat\n0,dog\n1,cat", {"0.jpg": "dog", "1.jpg": "cat", "9": "cat"}),
        ("cat/5\ndog/6", {"cat/5.jpg": "cat", "dog/6.jpg": "dog"}),
    ],
)
def test_an_index_a_missing_first_image_and_bare_paths(tmp_path, text, expected):
    (make(tmp_path, "0.jpg", "1.jpg", "2.jpg", "cat/5.jpg", "dog/6.jpg") / "labels.csv").write_text(text)
    assert names_by_image(read_folder(tmp_path / "labels.csv")) == expected


def test_a_sample_submission_and_a_list_of_several_numbers_are_not_labels(tmp_path):
    make(tmp_path, "train/cat/0.png", "test/a.png", "test/b.png", "annotations/trimaps/a.png")
    (tmp_path / "sample_submission.csv").write_text("file,label\na.png,cat\nb.png,dog")
    with pytest.raises(TTAError, match="not classes"):
        read_folder(tmp_path)
    (tmp_path / "annotations/test.txt").write_text("a 1 1 1\nb 2 2 1")
    with pytest.raises(TTAError, match="several columns"):
        read_folder(tmp_path / "annotations/test.txt")
