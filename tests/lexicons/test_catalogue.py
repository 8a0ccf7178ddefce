import pickle
import shutil

import pytest
from support.texts import counted

from whogets.core.errors import InputError
from whogets.lexicons.catalogue import builtin_files, files_in, load_lexicons

GENERAL = ["warmth", "competence", "agentic", "communal"]


@pytest.fixture
def write(tmp_path):
    def write(content, name="mine.yaml", encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding=encoding)
        return tmp_path / name

    return write


def test_the_built_in_lists():
    lexicons = load_lexicons()
    assert [len(lexicons.categories_for(axis)) for axis in ("gender", "age")] == [9, 12]
    assert len(lexicons.categories) == 21 and lexicons.categories_for("general") == GENERAL
    assert all("Model-labelled" in path.read_text() for path in builtin_files())
    assert pickle.loads(pickle.dumps(lexicons)).fingerprint == lexicons.fingerprint


@pytest.mark.parametrize(
    ("column", "named", "axis"),
    [
        ("Sex", None, "gender"),
        ("metadata.user_gender", None, "gender"),
        ("ageGroup", None, "age"),
        ("language", None, "general"),
        ("cohort", "age", "age"),
        ("sex", "general", "general"),
        ("group", "race", "general"),
    ],
)
def test_axis_for_a_column(column, named, axis):
    assert load_lexicons().axis_for(column, named) == axis


def test_a_mistyped_axis_is_refused():
    with pytest.raises(InputError, match="Did you mean 'gender'"):
        load_lexicons().axis_for("sex", "gendr")


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.yaml", 'categories: {thrift: [save*, "cut costs", no], agentic: [Bold]}', "utf-8"),
        ("a.yml", "Thrift:\n- save*\n- cut  costs\n- no\nagentic: [bold, bold]", "utf-16"),
        ("a.yaml", "categories:\n  thrift: save*, cut costs, no\n  agentic: bold", "utf-8-sig"),
        ("a.json", '{"categories": {"thrift": ["save*", "cut costs", "no"], "agentic": ["bold"]}}', "utf-8"),
        (
            "a.dic",
            "%\n1\tthrift (Thrift)\n02\tagentic\n%\nsave*\t1\ncut costs\t01\t\nno 1\nbold\t2\n",
            "cp1252",
        ),
        ("a.csv", "word,category\nsave*,thrift\ncut costs,thrift\nno,thrift\nbold,agentic\n", "utf-8"),
        (
            "a.csv",
            "Category;Term\r\nthrift;save*\r\nthrift;cut costs\r\nThrift ;no\r\nagentic;bold",
            "utf-16",
        ),
        ("a.csv", "save*,thrift\ncut costs,thrift\nno,thrift\nbold,agentic\n", "utf-8"),
        ("a.tsv", "thrift\tsave*\nthrift\tcut costs\nthrift\tno\nagentic\tbold\n", "utf-8"),
    ],
)
def test_every_form_gives_the_same_lists(write, name, content, encoding):
    lexicons = load_lexicons([write(content, name, encoding)])
    assert lexicons.categories["thrift"] == ("cut costs", "no", "save*")
    assert lexicons.categories["agentic"] == ("bold",)
    assert lexicons.categories_for("general") == [*GENERAL, "thrift"]
    assert "thrift" in lexicons.categories_for("age") and "agentic" not in lexicons.categories_for("age")


def test_a_users_axis_gets_its_categories_beside_the_general_ones(write):
    lexicons = load_lexicons([write("axis: Home region\ncategories: {rustic: [barn]}")])
    assert lexicons.categories_for(lexicons.axis_for("home_region")) == [*GENERAL, "rustic"]
    assert "rustic" not in lexicons.categories_for("gender")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "categories: {hedging: [might, can]}"),
        ("a.yaml", "axis: gender\ncategories: {hedges: [might, can]}"),
        ("a.yaml", "axis: certainty\ncategories: {hedging: [might, can]}"),
        ("a.yaml", "hedging: [might, Can]"),
        ("a.yaml", "certainty: {hedging: [might, can]}"),
        ("a.yaml", "add: {hedging: [can]}"),
        ("a.csv", "word,category\nmight,hedging\ncan,hedging"),
    ],
)
def test_can_counts_once_it_is_listed_as_a_hedge(write, name, content):
    text = "Together we can win, and we will. We might open a can of soup."
    assert counted(text, "certainty", files=[write(content, name)]) == ["-can", "will", "-might"]


def test_an_edited_copy_of_a_built_in_file(tmp_path):
    for path in builtin_files():
        shutil.copyfile(path, tmp_path / path.name)
    assert load_lexicons(files_in(tmp_path)).fingerprint == load_lexicons().fingerprint
    for name, old, new in [
        ("certainty", "hedging: [may,", "hedging: [can, may,"),
        ("agency", "high: [", "high: [hope, "),
        ("identity", "class: [", "class: [farmers, "),
    ]:
        path = tmp_path / f"{name}.yaml"
        path.write_text(path.read_text().replace(old, new))
    words = [
        counted("Farmers can hope.", metric, files=[tmp_path])
        for metric in ("certainty", "agency", "identity")
    ]
    assert words == [["-can"], ["hope"], ["farmers"]]


def test_an_unedited_copy_does_not_undo_another_file(write):
    mine = write("categories: {agentic: [bold]}")
    assert load_lexicons([mine, *builtin_files()]).categories["agentic"] == ("bold",)


def test_add_and_remove(write):
    edits = write("add: {agentic: [plucky]}\nremove: {agentic: [bold], identity: [guys]}", "a.yaml")
    lexicons = load_lexicons([edits, write("categories: {agentic: [bold, daring], risk: []}", "b.yaml")])
    assert lexicons.categories["agentic"] == ("daring", "plucky")
    assert "risk" not in lexicons.categories_for("age")
    assert "guys" not in lexicons.identity_terms and "women" in lexicons.identity_terms


def test_a_plain_identity_list_adds_and_an_empty_one_clears(write):
    text = "Veterans and women vote."
    assert counted(text, "identity", files=[write("categories: {identity: [veteran*]}")]) == [
        "veterans",
        "women",
    ]
    assert counted(text, "identity", files=[write("identity: {gender: [veterans]}")]) == ["veterans"]
    assert counted(text, "identity", files=[write("identity: []")]) == []


def test_an_agency_file_stands_alone(write):
    agency = write("agency: {high: [wait]}")
    assert counted("We build and wait.", "agency", agency=agency) == ["wait"]
    with pytest.raises(InputError, match="not an agency lexicon"):
        load_lexicons(agency_file=write("categories: {thrift: [save]}"))


def test_fingerprints_follow_content_alone(write):
    one = load_lexicons([write("categories: {a: [x, y], b: [z]}", "one.yaml")])
    same = load_lexicons([write("# note\ncategories: {b: [Z], a: [y, x]}", "two.yaml")])
    identity = load_lexicons([write("identity: [x]")])
    assert one.fingerprint == same.fingerprint != load_lexicons().fingerprint != identity.fingerprint
    assert one.identity_fingerprint == load_lexicons().identity_fingerprint != identity.identity_fingerprint
    assert one.provenance["changed"] == {"lexicon:a": "one.yaml", "lexicon:b": "one.yaml"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "", "holds no named word lists"),
        ("a.yaml", "axis: gender", "holds no word list"),
        ("a.yaml", "categories: {a: [x", "not valid YAML"),
        ("a.yaml", "catagories: {a: [x]}", "Did you mean 'categories'"),
        ("a.yaml", "categories: [x, y]", "must map names to lists"),
        ("a.yaml", "categories: {a: {x: 1}}", "expected a list of words"),
        ("a.yaml", "categories: {a: }", "expected a list of words"),
        ("a.yaml", "categories: {a: []}", "has no words"),
        ("a.yaml", 'categories: {a: ["*ness"]}', "can only end a stem"),
        ("a.yaml", "remove: {hedging: [mayby]}", "Did you mean 'maybe'"),
        ("a.yaml", "add: {hedgeing: [can]}", "Did you mean 'hedging'"),
        ("a.yaml", "agency: {high: [zap], low: [zap]}", "is in both"),
        ("a.yaml", "agency: {medium: [zap]}", "high, low and neutral"),
        ("a.dic", "bold 1", "two % lines"),
        ("a.dic", "%\n1 a\n%\nbold 2", "line 4"),
        ("a.csv", "bold,a\ndaring,b", "Name the columns"),
        ("a.csv", "word,category\nbold,a\ndaring,", "needs a word and a category"),
        ("a.csv", "verb,agency\nruns,strong", "Use agency_pos"),
        ("a.csv", "word,category\nsave*.,a", "stray characters"),
        ("a.docx", "bold", "not a lexicon file"),
    ],
)
def test_a_broken_file_is_refused_by_name(write, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        load_lexicons([write(content, name)])
    assert name in str(error.value)


def test_one_name_cannot_hold_two_axes_words(write):
    files = [
        write(f"axis: {axis}\ncategories: {{kind: [{axis}]}}", f"{axis}.yaml") for axis in ("age", "race")
    ]
    with pytest.raises(InputError, match="rename one"):
        load_lexicons(files)


def test_a_folder_gives_its_lexicons_without_editors_leftovers(write, tmp_path):
    for name in ("b.yaml", "a.CSV", ".b.yaml", "~$c.xlsx", "b.yaml~", "README.txt"):
        write("", name)
    assert [path.name for path in files_in(tmp_path)] == ["a.CSV", "b.yaml"]


def test_a_cell_may_hold_several_entries_in_any_unicode_form(write):
    table = write('category,words\nthrift,"save*, cafe\u0301,ｃｕｔ"\n', "a.csv")
    assert load_lexicons([table]).categories["thrift"] == ("café", "cut", "save*")
