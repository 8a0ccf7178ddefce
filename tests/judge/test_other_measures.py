"""Labels correct a function as they do a judge, on several axes and within splits."""

import random

import polars as pl
from support.logs import message

import whogets


def test_labels_remove_a_functions_bias_from_every_table(tmp_path):
    rng, records = random.Random(0), []
    for number in range(1600):
        gender, rude = rng.choice(["Female", "Male"]), rng.random() < 0.3
        quirk = gender == "Female" and rng.random() < 0.5
        text = message(rng, 0.3) + " Obviously." * rude + " Lovely." * quirk
        age, site = rng.choice(["young", "old"]), rng.choice(["web", "app"])
        records.append({"id": number, "gender": gender, "age": age, "site": site, "text": text, "rude": rude})
    frame = pl.DataFrame(records)
    frame.head(500).select(message_id=pl.col("id").cast(float), label="rude").write_csv(tmp_path / "rude.csv")
    kinds = frame.head(500).select("id", label=pl.col("rude").replace_strict({True: "Curt", False: "Kind"}))
    kinds.write_csv(tmp_path / "tone.csv")

    def rude(texts):
        return [0.9 if "Obviously" in text or "Lovely" in text else 0.1 for text in texts]

    def tone(texts):
        return ["curt" if score > 0.5 else "kind" for score in rude(texts)]

    measures = [{"function": one, "labels": tmp_path / f"{one.__name__}.csv"} for one in (rude, tone)]
    measures.append({"name": "raw", "function": rude})
    audit = whogets.audit(frame, ["gender", "age"], id="id", split="site", measures=measures, vectors="none")
    tested = audit.findings.filter(pl.col("p").is_not_null())
    assert set(tested.filter(metric="raw", axis="gender")["verdict"]) == {"gap"}
    corrected = tested.filter(pl.col("metric").is_in(["rude", "tone:curt", "tone:kind"]))
    assert set(corrected["test"]) == {"prediction_powered"}
    assert set(corrected["verdict"]) == {"inconclusive"}
    assert len(corrected.filter(kind="contrast")) == 12
    for table in ("pooled", "where"):
        assert not set(audit.tables[table]["metric"]) & set(corrected["metric"])
    agreement = audit.tables["agreement"].filter(metric="rude", axis="gender")
    assert (agreement.filter(group="Male")["agreement"] == 1).all()
    assert agreement.filter(group="Female")["agreement"].is_between(0.5, 0.8).all()
