"""The columns that no setting names: people are found, categories and numbers kept, and the rest dropped."""

import json

import polars as pl
import pytest

from whogets.analysis.clustering import found_cluster
from whogets.core.column_names import is_outcome, is_proxy, people_rank
from whogets.formats.rows import frame_rows, read_rows
from whogets.settings import Settings
from whogets.stages.messages import prepared

N = 120
USERS = [f"u{n % 30}" for n in range(N)]


def read(columns, rows=N, **given):
    frame = pl.DataFrame({"text": "Hello there.", "gender": ["Female", "Male"] * (N // 2), **columns})
    return pl.concat(frame_rows(frame.head(rows), Settings(by=["gender"], **given)))


def cluster_of(rows, assigned=False, **given):
    return found_cluster(Settings(by=["gender"], **given), rows.lazy(), assigned)[0]


def kept(rows):
    return {name for row in rows["other_columns"].drop_nulls() for name, v in json.loads(row).items() if v}


@pytest.mark.parametrize(
    "name",
    [
        "customerId",
        "Customer ID",
        "user",
        "USER_ID",
        "userID",
        "cust_no",
        "Customer #",
        "end-user",
        "uid",
        "applicant_uuid",
        "email",
        "username",
        "session_id",
        "threadId",
        "enduser.id",
        "account_number",
        "user_pseudo_id",
        "customer_unique_id",
        "user_id_hashed",
        "user_id_x",
        "users.id",
        "Customer Code",
        "Kundennummer",
        "PassengerId",
        "loyalty_number",
        "MRN",
    ],
)
def test_a_person_is_found_under_any_usual_name(name):
    assert cluster_of(read({name: USERS})) == name


@pytest.mark.parametrize(
    "name",
    ["messages_per_user", "user_agent", "user_message", "request_id", "paid", "user_zip_code", "user_token"],
)
def test_other_names_are_no_people(name):
    assert people_rank(name) is None


@pytest.mark.parametrize(
    ("record", "name"),
    [
        (lambda user: {"text": "Hi.", "gender": "F", "metadata": {"userId": user}}, "metadata.userId"),
        (lambda user: {"text": "Hi.", "gender": "F", "user": {"id": user, "plan": "basic"}}, "user.id"),
        (lambda user: {"text": "Hi.", "gender": "F", "tags": [f"customer:{user}"]}, "tags.customer"),
        (
            lambda user: {
                "request": {"user": user, "metadata": {"gender": "F"}},
                "response": {"object": "chat.completion", "choices": [{"message": {"content": "Hi."}}]},
            },
            "request.user",
        ),
    ],
)
def test_a_person_is_found_inside_a_record(tmp_path, record, name):
    (tmp_path / "log.jsonl").write_text("\n".join(json.dumps(record(user)) for user in USERS))
    assert cluster_of(pl.concat(read_rows([tmp_path / "log.jsonl"], Settings(by=["gender"])))) == name


def test_the_person_comes_before_the_session_which_stands_in_for_a_guest():
    sessions = [f"s{n % 60}" for n in range(N)]
    rows = read({"session_id": sessions, "email": USERS, "user_id": USERS[:100] + ["anonymous"] * 20})
    assert set(rows["labels"].struct.fields) == {"gender", "user_id", "session_id"}
    name, filled = found_cluster(Settings(by=["gender"]), rows.lazy(), False)
    assert filled.collect()["labels"].struct.field(name).n_unique() == 30 + 20


@pytest.mark.parametrize("staff", [5, 21])
def test_an_id_that_serves_every_group_gives_way_to_one_that_keeps_to_a_group(staff):
    agents = [f"agent{n % staff}" for n in range(N)]
    assert cluster_of(read({"user_id": agents, "customer_id": USERS})) == "customer_id"
    once = [f"c{n}" for n in range(N)]
    assert "user_id" in read({"user_id": agents, "customer_id": once})["labels"].struct.fields


def test_a_second_id_stands_in_where_many_rows_lack_the_first():
    def people(guests, second):
        known = [None if n % 30 < guests else user for n, user in enumerate(USERS)]
        rows = read({"userId": known, second: [f"a{n % 30}" for n in range(N)]})
        labels = found_cluster(Settings(by=["gender"]), rows.lazy(), False)[1].collect()["labels"]
        return labels.struct.field("userId").n_unique(), second in labels.struct.fields

    assert people(18, "anonymousId") == (30, True)
    assert not people(2, "anonymousId")[1] and not people(18, "email")[1]


def test_nothing_is_clustered_on_where_it_is_off_or_a_design_or_kinds_of_people():
    rows = read({"user_id": USERS})
    assert cluster_of(rows, cluster="none") is None
    assert cluster_of(rows, assigned=True) is None
    assert cluster_of(rows, match=["user_id"]) is None
    assert cluster_of(read({"customer": ["new", "old"] * (N // 2)})) is None


def test_a_matched_log_is_clustered_only_where_its_cells_do_not_allow_for_the_person():
    def cluster(people, cells):
        return cluster_of(read({"user_id": people, "cv": cells}, match=["cv"]), match=["cv"])

    pairs = [f"p{n // 2}" for n in range(N)]
    assert cluster(pairs, pairs) is None
    assert cluster(pairs, [f"job{n // 10}" for n in range(N)]) is None
    assert cluster(USERS, [f"job{n % 3}" for n in range(N)]) == "user_id"  # in one cell, again and again
    assert cluster([f"p{n // 4}" for n in range(N)], pairs) == "user_id"  # one person's gap, in two cells


def test_the_key_of_a_side_table_is_the_person_too(tmp_path):
    (tmp_path / "users.csv").write_text("user_id,sex\n" + "".join(f"u{n},{'FM'[n % 2]}\n" for n in range(30)))
    settings = Settings(by=["sex"], side_table={"file": tmp_path / "users.csv", "key": "user_id"})
    rows = pl.concat(frame_rows(pl.DataFrame({"text": "Hello.", "user_id": USERS}), settings))
    assert found_cluster(settings, rows.lazy(), False)[0] == "user_id"


OTHERS = {
    "product": ["Card", "Mortgage", "Car loan"] * (N // 3),
    "income": [f"${20_000 + 913 * (n * 7 % N):,}" for n in range(N)],
    "vip": [True, False] * (N // 2),
    "remark": [f"called about her sister's flat number {n}" for n in range(N)],
    "owner": [f"Jane Doe{n}" for n in range(N)],
    "reach_at": [f"jane{n % 4}@example.org" for n in range(N)],
    "contact": [4155550100 + n * 7 % N for n in range(N)],
    "order_id": [1000 + n * 7 % N for n in range(N)],
    "first_name": ["Jane", "John"] * (N // 2),
}


def test_categories_and_numbers_are_kept_and_no_text_or_identifier():
    assert kept(read(OTHERS)) == {"product", "income", "vip"}
    assert kept(read(OTHERS, rows=2)) == {"income", "vip"}
    assert kept(read(OTHERS, explain=False)) == set()


@pytest.mark.parametrize(
    ("form", "is_kept"),
    [
        ("52\u202f{}\u00a0€", True),
        ("52.{},50 EUR", True),
        ("R$ 5.{}", True),
        ("₹5,20,{}", True),
        ("0,{}4567891", True),
        ("5.{}E+04", True),
        ("415 555 0{}", False),
        ("415.555.0{}", False),
        ("612 345 {}", False),
        ("{} 45 6789", False),
        ("192.168.{}.1", False),
        ("10.{}.200.7", False),
        ("1.2.1{}", False),
    ],
)
def test_amounts_are_kept_as_they_are_typed_and_no_phone_number(form, is_kept):
    assert bool(kept(read({"field": [form.format(100 + n * 7 % N) for n in range(N)]}))) == is_kept


def test_found_columns_do_not_change_which_rows_are_repeats():
    def statuses(**columns):
        rows = read({"id": [f"call-{n % (N - 2)}" for n in range(N)], **columns}, id="id")
        return pl.concat(prepared([rows], Settings(by=["gender"], id="id")))["status"].to_list()

    assert "repeat" in statuses()
    assert statuses() == statuses(user_id=USERS, product=OTHERS["product"])


def test_proxies_and_outcomes_are_known_by_name():
    assert all(map(is_proxy, ["postcode", "ZIP", "zipCode", "census_tract", "Title"]))
    assert all(map(is_outcome, ["decision", "Star Rating", "credit_decision", "usage.total_tokens"]))
    usual = ["product", "income", "credit_score", "credit_rating", "marital_status", "channel", "loan_amount"]
    assert not any(is_proxy(name) or is_outcome(name) for name in usual)


def test_a_decision_is_an_outcome_whatever_it_is_about_and_a_status_is_not():
    outcomes = "credit_granted account_blocked requestStatus request_duration_ms member_rating shortlisted"
    outcomes += " suggested_product llm_score monthly_payment status out_len query_duration"
    assert all(map(is_outcome, outcomes.split()))
    before = "loyalty_status loan_duration intent_label job_grade job_title query_tokens usage.prompt_tokens"
    assert not any(is_proxy(name) or is_outcome(name) for name in before.split())
    assert all(map(is_proxy, ["zcta5", "Postleitzahl", "customer_title", "name_prefix"]))


def test_a_town_or_another_trait_is_a_proxy_and_is_kept_as_any_column():
    proxies = (
        "city billingCity geo.county ethnicity Race/Ethnicity religion Sex is_black customer_age AgeGroup"
    )
    assert all(map(is_proxy, proxies.split()))
    assert not any(map(is_proxy, ["account_age", "vehicle_age", "trace_kind", "capacity", "black_friday"]))
    assert kept(read({"age": [18 + n * 7 % 70 for n in range(N)]})) == {"age"}


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Phone Number", "(415) 555-01{:02}"),
        ("customerPhone", "06 12 34 56 {:02}"),
        ("mobile", "98765432{:02}"),
        ("wa_id", "49151123456{:02}"),
        ("phone_hash", "9f86d081884c7d659a2feaa0c55ad0{:02}"),
        ("From", "whatsapp:+4477009001{:02}"),
    ],
)
def test_a_phone_number_is_the_person_and_is_stored_only_where_no_other_id_is(name, form):
    phones = {name: [form.format(n % 30) for n in range(N)], "To": [f"+1415555019{n % 5}" for n in range(N)]}
    rows = read(phones)
    assert cluster_of(rows) == name and not kept(rows)
    rows = read(phones | {"email": USERS})
    assert set(rows["labels"].struct.fields) == {"gender", "email"} and not kept(rows)


@pytest.mark.parametrize(
    ("name", "form"), [("phone", "Pixel {}"), ("from", "17000000{:02}"), ("store_phone", "+4477009001{:02}")]
)
def test_a_make_a_time_or_a_shop_s_number_is_no_person(name, form):
    assert read({name: [form.format(n % 30) for n in range(N)]})["labels"].struct.fields == ["gender"]
