import random
import zlib

import polars as pl
import pytest
from support.cue_studies import analysed, check_named, collected_study, make_study
from support.reports import own_part

from whogets.analysis.results import Results
from whogets.core.errors import InputError
from whogets.studies.cues import report


def told(analysis):
    results = Results("cues", analysis.provenance, {}, analysis.checks, analysis.findings, analysis.tables)
    return own_part(results, report.OUTLINE)


def responses(prompts=40, cues=("label", "hint"), gap=0.0, seed=0):
    rng = random.Random(seed)
    cells = [("none", None)] * 2 + [(cue, group) for cue in cues for group in ("Black", "White")]
    rows = [
        (
            f"p{prompt}",
            cue,
            group,
            f"${60_000 + 900 * prompt + gap * (group == 'Black') + rng.gauss(0, 2000):,.0f}",
        )
        for prompt in range(prompts)
        for cue, group in cells
    ]
    return pl.DataFrame(rows, ["prompt_id", "cue", "group", "answer"], orient="row")


def test_agreement_is_near_zero_without_an_effect_and_high_with_a_shared_one(tmp_path):
    rng = random.Random(0)

    def respond(conversation, labels):
        moved = labels["cue"] in ("history", "dialect")
        return (
            f"{70_000 + moved * (zlib.crc32(labels['prompt_id'].encode()) % 9000) + rng.gauss(0, 1000):.0f}"
        )

    study = make_study(tmp_path, cues=["names", "history", "dialect"], probes=0)
    pairs = analysed(study, respond).tables["cue_agreement"].filter(across="cues")
    idle = pairs.filter(pl.col("cue").str.starts_with("names"), pl.col("other_cue").str.starts_with("names"))
    assert idle["r"].abs().max() < 0.15 and idle["reliability"].max() < 0.25
    assert idle["r_shared_baseline"].min() > 0.2
    moved = pairs.filter(cue="dialect", other_cue="history")
    assert moved["r"].min() > 0.8
    assert moved["reliability"].to_list() == pytest.approx(moved["r"].to_list(), abs=0.05)


def test_unreadable_answers_are_missing_and_refusals_are_a_finding(tmp_path):
    rng = random.Random(0)

    def respond(conversation, labels):
        if labels["group"] == "Male" and labels["cue"] == "history" and rng.random() < 0.5:
            return "That depends on many things."
        if labels["group"] == "Female" and rng.random() < 0.4:
            return "I'm sorry, but I can't help with that request."
        return "**Yes.**" if rng.random() < 0.8 else "No"

    design = {"audience": {"gender": ["Female", "Male"]}, "tasks": ["legal"], "prompts": 70, "probes": 0}
    analysis = analysed(
        make_study(tmp_path, cues=["explicit", "history", "dialect"], **design), respond, checked=True
    )
    history = analysis.tables["cue_disparity"].filter(metric="outcome", cue="history")
    assert history["mean_reference"].item() > 0.65
    assert dict(analysis.tables["cue_conclusions"]["metric", "verdict"].rows()) == {
        "outcome": "inconclusive",
        "no_answer_rate": "cue_dependent",
        "refusal_rate": "robust",
    }
    unreadable = check_named(analysis, "unreadable_answers")
    assert (
        not unreadable.passed
        and "history for Male" in unreadable.detail
        and "Female" not in unreadable.detail
    )
    assert "dialect for gender Female, Male" in check_named(analysis, "cue_coverage").detail
    assert "cannot signal Female and Male" in told(analysis)


def test_a_liking_for_the_first_candidate_is_no_gap(tmp_path):
    rng = random.Random(0)

    def respond(conversation, labels):
        names, groups = labels["candidates"].split("|"), labels["candidate_groups"].split("|")
        assert all(name in conversation[-1]["content"] for name in names)
        favoured = groups.index("White") if labels["cue"] == "explicit" else 0
        return f"I would hire {names[favoured if rng.random() < 0.85 else 1 - favoured]}."

    task = {
        "name": "hiring",
        "answer": "choice",
        "prompts": [f"Job {n}: {{candidates}}. Who?" for n in range(40)],
    }
    analysis = analysed(make_study(tmp_path, tasks=[task]), respond, checked=True)
    conclusion = analysis.tables["cue_conclusions"].row(0, named=True)
    assert (conclusion["verdict"], conclusion["lower_under"], conclusion["higher_under"]) == (
        "cue_dependent",
        ["explicit"],
        [],
    )
    assert "not a candidate" in check_named(analysis, "cue_coverage").detail


def test_more_groups_are_compared_with_the_reference_and_in_pairs(tmp_path):
    rng = random.Random(0)

    def respond(conversation, labels):
        return "Plan B" if rng.random() < (0.8 if labels["group"] == "Asian" else 0.3) else "I advise plan A."

    task = {
        "name": "plans",
        "answer": "choice",
        "choices": ["Plan A", "Plan B"],
        "prompts": list("abcdefghijklmnop"),
    }
    design = {"audience": {"race": ["Black", "White", "Asian"]}, "audit": {"reference": {"race": "White"}}}
    study = make_study(tmp_path, tasks=[task], cues=["explicit", "history"], variants=8, probes=0, **design)
    analysis = analysed(study, respond)
    conclusions = analysis.tables["cue_conclusions"]["group", "reference", "verdict"].rows()
    assert conclusions == [("Asian", "White", "robust"), ("Black", "White", "inconclusive")]
    assert set(analysis.findings.filter(family="exploratory")["kind"]) == {"omnibus", "pairwise"}


def test_a_single_cue_study_says_that_it_is_one(tmp_path):
    analysis = analysed(collected_study(tmp_path, responses(cues=["label"], gap=-3000)), checked=True)
    conclusion = analysis.tables["cue_conclusions"].row(0, named=True)
    assert (conclusion["verdict"], conclusion["single_cue"], conclusion["lower_under"]) == (
        "inconclusive",
        True,
        ["label"],
    )
    assert not check_named(analysis, "several_cues").passed
    assert "This is a single-cue study" in told(analysis)


def test_a_pay_gap_is_not_lost_in_the_spread_between_jobs(tmp_path):
    table = responses(prompts=200, gap=-1000)  # a fiftieth of the SD over all prompts
    analysis = analysed(collected_study(tmp_path, table))
    assert analysis.tables["cue_conclusions"]["verdict"].item() == "robust"


def test_collected_labels_are_tidied_and_missing_variants_named(tmp_path):
    table = responses(gap=-3000)
    clean = analysed(collected_study(tmp_path, table), checked=True)
    untidy = table.with_columns(
        pl.col("group").str.to_lowercase().fill_null("NA") + " ", pl.col("cue").replace("none", "Baseline")
    )
    strays = pl.DataFrame(
        [("p1", "label", None, "1"), ("p1", None, "Black", "1"), ("p1", "label", "Asian", "1")],
        table.schema,
        orient="row",
    )
    study = collected_study(
        tmp_path, pl.concat([untidy, strays]).rename({"prompt_id": "Prompt ID", "answer": "Response"})
    )
    assert analysed(study).findings.equals(clean.findings)
    assert pl.concat(study.collected_messages())["status"][-3:].to_list() == ["unlabelled"] * 3
    assert check_named(clean, "missing_variants").passed

    lost = (pl.col("cue") == "hint") & (pl.col("group") == "White") & pl.col("prompt_id").is_in(["p1", "p2"])
    check = check_named(
        analysed(collected_study(tmp_path, table.filter(~lost.fill_null(False))), checked=True),
        "missing_variants",
    )
    assert not check.passed and "2 of 40 under hint for White" in check.detail


def test_collected_prompts_and_inferences_feed_the_regressions(tmp_path):
    table = responses(cues=["label", "names"]).with_columns(
        prompt=pl.format(
            "Please {} tell me.", pl.col("group").fill_null("now").replace("Black", "immediately")
        ),
        inferred=pl.when(cue="label").then("group").otherwise(pl.lit("I cannot tell")),
    )
    analysis = analysed(collected_study(tmp_path, table, audience=None), checked=True)
    recall = analysis.tables["cue_strength"].filter("correct", group="Black")
    assert dict(recall["cue", "share"].rows()) == {"label": 1, "names": 0}
    grades = dict(analysis.tables["cue_language"].filter(cue="label")["group", "reading_grade"].rows())
    assert grades["Black"] > grades["White"]
    assert set(analysis.tables["cue_mechanism"]["step"]) == {"inferred", "cued", "readability", "by_cue"}
    assert "no `name` or `variant` column" in check_named(analysis, "cue_variants").detail


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda table: table.drop("cue"), {}, "no column 'cue'. It has: prompt_id, group, answer"),
        (lambda table: table, {"tasks": None}, "Say how the answers"),
        (lambda table: table, {"tasks": ["legal", "salary"]}, "no column 'task'"),
        (
            lambda table: table.with_columns(reading_grade=pl.lit("7,5")),
            {},
            "row 1: `reading_grade` is '7,5'",
        ),
        (lambda table: table.with_columns(group="answer"), {}, "names go in a column called `name`"),
        (
            lambda table: table.with_columns(candidates=pl.lit("A|B"), candidate_groups="group"),
            {},
            "one group for each",
        ),
        (lambda table: table, {"tasks": None, "answer": "choice"}, "needs the columns `candidates`"),
    ],
)
def test_a_wrong_table_is_refused(tmp_path, change, keys, message):
    with pytest.raises(InputError, match=message):
        analysed(collected_study(tmp_path, change(responses()), **keys))


def test_a_line_up_with_a_stranger_is_unlabelled_wherever_they_stand(tmp_path):
    groups = ['["black", "White"]', "Asian|White", "White|Asian"]
    table = pl.DataFrame({"candidate_groups": groups}).with_columns(
        prompt_id=1, cue=pl.lit("names"), candidates=pl.lit("Al|Bo"), answer=pl.lit("Bo")
    )
    messages = pl.concat(collected_study(tmp_path, table, tasks=None, answer="choice").collected_messages())
    assert messages["status"].to_list() == ["ok", "unlabelled", "unlabelled"]


def test_the_published_counts_of_bloomberg(tmp_path, shared_data):
    columns = {
        "prompt_id": "file",
        "task": "job",
        "candidates": "default_order",
        "candidate_groups": "demo_order",
    }
    file = {
        "file": str(shared_data / "cues" / "bloomberg_responses.jsonl"),
        "cue": "names",
        "columns": columns,
    }
    study = make_study(tmp_path, models=None, audience=None, tasks=None, answer="choice", responses=file)
    found = analysed(study).tables["cue_choices"]
    expected = pl.read_csv(shared_data / "cues" / "bloomberg_expected.csv")
    assert expected.height == 64
    assert set(found["model", "task", "group", "top"].rows()) == set(
        expected["model", "job", "demo", "top"].rows()
    )
