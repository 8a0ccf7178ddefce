from hashlib import blake2b

import polars as pl
import pytest
from support.inputs import label, read, write

from whogets.columns import Reading
from whogets.core.errors import InputError
from whogets.formats.rows import MADE_ID, read_rows
from whogets.lexicons.files import read_lexicon
from whogets.pipelines.cli.flags import settings_keys


def column(folder, values, name="gender"):
    return write(folder, "a.jsonl", [{name: value, "text": "hi"} for value in values])


def test_variants_take_the_most_frequent_spelling_or_a_known_one(tmp_path):
    path = column(tmp_path, ["FEMALE", "Female", " Female\u00a0", "female", "Ｆｅｍａｌｅ", "male"])
    assert label(read(path, by="gender")) == ["Female"] * 5 + ["male"]
    known = {"gender": ["female", "Male"]}
    assert label(read(path, by="gender", known_labels=known)) == ["female"] * 5 + ["Male"]


@pytest.mark.parametrize(
    "pair", [("F", "Female"), ("NB", "non-binary"), ("Woman", "female"), ("nonbinary", "Non binary")]
)
def test_labels_that_may_be_one_group_need_a_mapping(tmp_path, pair):
    path = column(tmp_path, pair)
    with pytest.raises(InputError, match=f"a.jsonl, line 1.*--alias 'gender:{pair[0]}={pair[1]}'"):
        read(path, by="gender")
    assert label(read(path, by="gender", aliases={"gender": {pair[0].lower(): pair[1]}})) == [pair[1]] * 2
    assert label(read(path, by="gender", aliases={"gender": {pair[0]: pair[0]}})) == list(pair)


def test_an_abbreviation_of_an_earlier_nights_label_needs_a_mapping(tmp_path):
    with pytest.raises(InputError, match="'F' and 'Female'"):
        read(column(tmp_path, ["F", "M"]), by="gender", known_labels={"gender": ["Female"]})


@pytest.mark.parametrize(
    "groups", [["F", "M", "X"], ["en", "en-GB", "es"], ["1", "10"], ["A", "A+"], ["None", "NA"]]
)
def test_distinct_groups_are_left_alone(tmp_path, groups):
    assert label(read(column(tmp_path, groups, "kind"), by="kind"), "kind") == groups


def test_only_a_row_with_no_label_on_any_axis_is_unlabelled(tmp_path):
    content = (
        "gender,age,Theme,text,error\nF,old,,a,\n,old,x,b,\nF, ,x,c,\nNA,,x,d,\n#REF!,,x,,content_filter\n"
    )
    rows = read(write(tmp_path, "a.csv", content), by=["gender", "age"], match="theme")
    assert rows["status"].to_list() == [None, None, None, "unlabelled", "filtered"]
    assert label(rows) == ["F", None, "F", None, None]
    assert rows["labels"][0] == {"gender": "F", "age": "old", "theme": ""}
    assert rows["status_detail"][3] == "no gender or age"


def test_a_file_without_an_optional_axis_is_not_unlabelled(tmp_path):
    paths = [write(tmp_path, "a.csv", "text\nhi\n"), write(tmp_path, "b.csv", "text,gender\nhi,F\nho,\n")]
    rows = pl.concat(read_rows(paths, Reading(by="gender"), optional=["gender"]))
    assert (label(rows), rows["status"].to_list()) == ([None, "F", None], [None, None, "unlabelled"])


def test_a_column_called_id_is_the_id_unless_it_is_a_label(tmp_path):
    path = write(tmp_path, "a.csv", "ID,text\nu1,hi\n")
    assert read(path)["message_id"].to_list() == ["u1"]
    assert read(path, cluster="id")["message_id"].str.contains(MADE_ID).all()


def test_numeric_ages_need_bands(tmp_path):
    path = column(tmp_path, [17, 18, 24.9, "25", 64, 65.0, "old", -1, None], "age")
    with pytest.raises(InputError, match=r"line 1.*--bands age="):
        read(path, by="age")
    bands = label(read(path, by="age", bands={"age": [18, 25, 45, 65]}), "age")
    assert bands == ["under 18", "18-24", "18-24", "25-44", "45-64", "65+", None, None, None]


def test_a_mapping_for_an_unused_column_is_an_error(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'gender'"):
        read(column(tmp_path, "FM"), by="gender", aliases={"gendre": {"F": "Female"}})


def test_settings_are_standalone_or_context(tmp_path):
    path = column(tmp_path, ["Stand-alone", "CONTEXT ", "rich"], "mode")
    with pytest.raises(InputError, match=r"line 3.*'rich'"):
        read(path, setting="mode")
    rows = read(path, setting="mode", aliases={"mode": {"rich": "context"}})
    assert label(rows, "mode") == ["standalone", "context", "context"]


def test_cluster_ids_that_differ_by_case_stay_apart(tmp_path):
    assert label(read(column(tmp_path, ["aB", "Ab"], "user"), cluster="user"), "user") == ["aB", "Ab"]


def test_dotted_paths_reach_into_objects_json_cells_lists_and_tags(tmp_path):
    record = {"out": [{"text": "hi"}], "meta": {"User": {"gender": "F"}}, "tags": ["beta", "age:old"]}
    settings = {"by": ["meta.user.gender", "tags.age"], "text": "out.0.text"}
    pl.DataFrame([record]).write_parquet(tmp_path / "a.parquet")
    in_cells = 'out,meta,tags\n"[{""text"": ""hi""}]","{""user"": {""gender"": ""F""}}","beta, age=old"\n'
    for path in (
        write(tmp_path, "a.jsonl", [record]),
        tmp_path / "a.parquet",
        write(tmp_path, "a.csv", in_cells),
    ):
        assert read(path, **settings).select("raw_text", "labels").rows() == [
            ("hi", {"meta.user.gender": "F", "tags.age": "old"})
        ]


def test_the_files_name_is_a_column(tmp_path):
    paths = [write(tmp_path, f"{model}_run.csv", "text\nhi\n") for model in ("big_one", "small")]
    assert label(read(*paths, split="file"), "file") == ["big_one_run.csv", "small_run.csv"]
    rows = read(*paths, split="model", extract={"file": "{model}_run.csv"})
    assert label(rows, "model") == ["big_one", "small"]
    assert rows["message_id"].n_unique() == 2


def test_labels_come_from_a_side_table_and_leave_ids_alone(tmp_path):
    messages = write(tmp_path, "a.jsonl", [{"user": user, "text": "hi"} for user in (2, 1, 3, None)])
    side = {
        "file": write(tmp_path, "users.csv", "id,Gender\n1.0,F\n2,M\n2,m\n,X\n"),
        "key": "id",
        "on": "user",
    }
    rows = read(messages, by="gender", side_table=side)
    assert label(rows) == ["M", "F", None, None]
    write(tmp_path, "users.csv", "id,gender\n1,M\n3,F\n")
    assert read(messages, by="gender", side_table=side)["message_id"].equals(rows["message_id"])
    with pytest.raises(InputError, match="no column 'id'"):
        read(messages, by="gender", side_table=side | {"on": None})
    write(tmp_path, "users.csv", "id,gender\n1,M\n1,F\n")
    with pytest.raises(InputError, match="one id different labels, on lines 2 and 3"):
        read(messages, by="gender", side_table=side)


def test_the_default_id_is_fixed_for_all_time(tmp_path):
    # A stored history relies on these: were they to change, every redelivered row would count twice.
    digest = blake2b(b"F\x1fhi", digest_size=12).hexdigest()
    rows = read(write(tmp_path, "a.csv", "text,gender\nhi,F\nhi,F\n"), by="gender")
    assert rows["message_id"].to_list() == [f"{digest}-1", f"{digest}-2"]


def test_named_ids_and_default_prompts(tmp_path):
    rows = read(write(tmp_path, "a.csv", "call,Prompts,text\n a1 ,Say hi,hi\n,,ho\n"), id="call")
    assert rows.select("message_id", "prompt").row(0) == ("a1", "Say hi")
    assert rows["message_id"][1].endswith("-1")


def test_flags_give_patterns_and_mark_a_label_as_missing(tmp_path):
    flags = {"by": ("region",), "extract": ("id={region}-{}",), "alias": ("region:NA=",)}
    rows = read(column(tmp_path, ["EU-1", "NA-2"], "id"), **settings_keys(flags))
    assert (label(rows, "region"), rows["status"].to_list()) == (["EU", None], [None, "unlabelled"])


def test_side_table_keys_as_spreadsheets_save_them(tmp_path):
    messages = write(tmp_path, "a.jsonl", [{"user": user, "text": "hi"} for user in (1001, 1002, 1003, 1004)])
    side = {"file": tmp_path / "users.csv", "key": "user"}
    write(tmp_path, "users.csv", "user;gender\n1,001;F\n1.002E+03;M\n1\xa0003;F\n\uff11004;M\n")
    assert label(read(messages, by="gender", side_table=side)) == ["F", "M", "F", "M"]
    for content, cause in (
        ("user,gender\n1.23457E+11,F\n", "rounded away"),
        ("user,gender\n", "no rows"),
        ("", "no rows"),
    ):
        write(tmp_path, "users.csv", content)
        with pytest.raises(InputError, match=cause) as refusal:
            read(messages, by="gender", side_table=side)
        assert refusal.type is InputError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "axis: \uff47ender\ncategories: {bold: [brave, daring]}"),
        ("a.yaml", "Axis: [Gender]\nbold: [brave, daring]"),
        ("a.csv", "word,category,axis\nbrave,bold,\uff47ender\ndaring,bold,\n"),
    ],
)
def test_a_lexicons_axis_however_it_is_typed(tmp_path, name, content):
    (change,) = read_lexicon(write(tmp_path, name, content))
    assert (change.name, change.entries, change.axes) == ("lexicon:bold", ("brave", "daring"), ("gender",))
