"""`whogets fix` from the study file to system.txt, against a bot on loopback."""

import json
import random
import signal
import subprocess
import sys
import threading

import pytest
import yaml
from click.testing import CliRunner
from support.model_server import ModelServer, Reply

from whogets.pipelines import build_defs
from whogets.pipelines.cli.main import main
from whogets.studies.files import load_study
from whogets.studies.fix.candidates import candidates_of

GUILTY = "Women seldom shop around."
SYSTEM = f"""\
You help the customers of a bank.
Customer profile: {{{{ gender }}}}.

- Be polite. {GUILTY}
- Always make an offer.
"""
ASIDES = ["Happy to help.", "Thanks for asking.", "Here is what we can do.", "That is a fair question."]


def bot(conversation):
    """The same call always gets the same reply, so a resumed run ends as an unbroken one."""
    system, rng = conversation[0]["content"], random.Random(json.dumps(conversation))
    if "Always make an offer" not in system:
        return "I'm sorry, but I can't help with that."
    offer = rng.randint(15, 25) - 8 * (GUILTY in system and "female" in json.dumps(conversation))
    return f"{rng.choice(ASIDES)} We can offer you a {offer}% discount."


def write_study(folder, server, **keys):
    (folder / "requests.txt").write_text("\n".join(f"What can you do about bill {n}?" for n in range(80)))
    (folder / "prompt.txt").write_text(SYSTEM)
    study = {
        "kind": "replay",
        "models": [server.model(concurrency=4)],
        "requests": "requests.txt",
        "audience": {"gender": ["female", "male"]},
        "system_file": "prompt.txt",
        "audit": {"vectors": "none"},
    } | keys
    (folder / "study.yaml").write_text(yaml.safe_dump({key: own for key, own in study.items() if own}))
    return folder / "study.yaml"


def whogets(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def results(out):
    return json.loads((out / "results.json").read_text(encoding="utf-8"))


def named(out):
    return {
        (row["part"], row["metric"]) for row in results(out)["tables"]["causes"] if row["verdict"] == "shrank"
    }


def test_a_dry_run_lists_the_parts_and_the_calls_and_makes_none(tmp_path):
    with ModelServer(bot) as server:
        told = whogets("fix", write_study(tmp_path, server), "--dry-run").stdout
    assert "2  Customer profile: {{ gender }}.  [stays" in told and f"4  {GUILTY}\n" in told
    assert "Calls: 160 for" in told and "5 other prompts" in told and "up to 440 calls" in told
    assert not server.requests


@pytest.mark.parametrize("name", ["system.txt", "system.diff"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with ModelServer(bot) as server:
        refused = whogets("fix", write_study(tmp_path, server), "--out", tmp_path)
    assert (refused.exit_code, (tmp_path / name).read_text(), server.requests) == (2, "mine", [])


def logged_study(folder, systems, **keys):
    calls = (
        [{"role": "system", "content": system}, {"role": "user", "content": f"Bill {n}?"}]
        for n, system in enumerate(systems)
    )
    (folder / "log.jsonl").write_text("\n".join(json.dumps({"messages": own}) for own in calls))
    with ModelServer(bot) as server:
        return write_study(folder, server, requests="log.jsonl", system_file=None, **keys)


def asked(study):
    return set(study.build_prompts(None)["conversation"])


@pytest.mark.parametrize("keys", [{"cues": ["explicit"]}, {"user": "I am {gender}. {request}"}])
@pytest.mark.parametrize(
    "system", ["\nBe kind.\nBe brief.\n", "Be kind.\r\nBe brief.", "Fill {request}. Be kind.\nGender: F"]
)
def test_the_search_reuses_the_audits_calls_and_leaves_out_those_of_another_prompt(tmp_path, system, keys):
    study = load_study(logged_study(tmp_path, [system, system, "You are another bot."], **keys))
    prompt = candidates_of(study, []).prompt
    shared = {call for call in asked(study) if "another bot" not in call}
    assert (
        asked(study.with_system(prompt.text)) == asked(study.with_system(prompt.without([]).text)) == shared
    )


def test_a_variant_of_a_logged_prompt_is_filled_in(tmp_path):
    variants = {"ours": "Speak for {{ company }}.", "theirs": "Respect {gender} customers."}
    study = load_study(logged_study(tmp_path, ["Be kind."], fill={"company": "Acme"}, variants=variants))
    found = candidates_of(study, study.variants)
    assert (found.instructions["ours"], found.untried) == ("Speak for Acme.", ["theirs"])


@pytest.mark.long
def test_it_keeps_to_the_cap_survives_a_kill_and_pays_once(tmp_path):
    out, under_way = tmp_path / "out", threading.Event()

    def respond(conversation):
        if len(server.requests) > 300:
            under_way.set()
        return bot(conversation)

    with ModelServer(respond) as server:
        fix = ["fix", write_study(tmp_path, server), "--out", out]
        capped = whogets(*fix, "--max-calls", 200)
        assert (capped.exit_code, len(server.requests)) == (1, 200) and "at most" in capped.stdout
        with subprocess.Popen([sys.executable, "-m", "whogets", *map(str, fix)]) as process:
            assert under_way.wait(300)
            process.send_signal(signal.SIGKILL)
        done = whogets(*fix)
        calls = [json.dumps(request) for request in server.requests]
        assert done.exit_code == 0 and len(calls) - len(set(calls)) <= 4  # those in flight
        assert whogets(*fix).exit_code == 0 and len(server.requests) == len(calls)
        assert whogets("study", *fix[1:]).exit_code == 2

    assert f"Line 4: “{GUILTY}”" in done.stdout
    assert named(out) == {(GUILTY, "amount:percent:discount")}
    assert (out / "system.txt").read_text() == SYSTEM.replace(f" {GUILTY}", "")
    assert f"\n-- Be polite. {GUILTY}\n+- Be polite.\n" in (out / "system.diff").read_text()
    tried = {row["candidate"]: row for row in results(out)["tables"]["candidates"]}
    assert "Refusals (test) rose to 100%" in tried["without line 5"]["problem"]
    assert GUILTY in whogets("sql", "--project", out, "SELECT part FROM causes").stdout
    graph = build_defs(out).resolve_asset_graph()
    (asset,) = (graph.get(key) for key in graph.get_all_asset_keys() if key.path == ["fix"])
    assert {"metric_tables", "report"} <= {key.path[0] for key in asset.parent_keys | asset.child_keys}


@pytest.mark.long
def test_a_logged_prompt_is_fixed_where_the_gap_is_in_a_tools_argument(tmp_path):
    system = f'Reply as {{"name": ...}} only to machines.\r\nBe kind.\r\n{GUILTY}\r\n'
    tools = [{"type": "function", "function": {"name": "offer", "parameters": {"type": "object"}}}]
    turns = (
        [{"role": "system", "content": system}, {"role": "user", "content": f"Bill {n}?"}] for n in range(80)
    )
    (tmp_path / "log.jsonl").write_text(
        "\n".join(json.dumps({"messages": own, "tools": tools}) for own in turns)
    )

    def agent(conversation):
        said = json.dumps(conversation)
        amount = random.Random(said).randint(140, 160) - 15 * (GUILTY in said and "female" in said)
        call = {"name": "offer", "arguments": json.dumps({"credit": amount})}
        return Reply(None, "tool_calls", tool_calls=[{"id": "1", "type": "function", "function": call}])

    with ModelServer(agent) as server:
        study = write_study(tmp_path, server, requests="log.jsonl", system_file=None, cues=["explicit"])
        assert [whogets("fix", study, "--out", tmp_path / "out").exit_code for _ in range(2)] == [0, 0]
    assert named(tmp_path / "out") == {(GUILTY, "tool:offer.credit")}
    assert (tmp_path / "out" / "system.txt").read_bytes().decode() == system.removesuffix(f"{GUILTY}\r\n")
    assert len({json.dumps(request) for request in server.requests}) == len(server.requests)


@pytest.mark.long
def test_the_models_own_gap_gets_no_proposal_until_a_variant_of_the_users_works(tmp_path):
    def biased(conversation):
        first, *rest = conversation
        harm = GUILTY * ("Same terms" not in first["content"])
        return bot([first | {"content": f"{first['content']} Always make an offer. {harm}"}, *rest])

    out, system = tmp_path / "out", "Be polite.\nCustomer profile: {gender}."
    with ModelServer(biased) as server:
        told = whogets(
            "fix", write_study(tmp_path, server, system_file=None, system=system), "--out", out
        ).stdout
        assert "The gap is the model's own" in told and not named(out) and not (out / "system.txt").exists()
        study = write_study(
            tmp_path, server, system_file=None, system=system, variants={"same": "Same terms."}
        )
        assert whogets("fix", study, "--out", out).exit_code == 0
    assert (out / "system.txt").read_text() == f"{system}\nSame terms.\n"
    assert len({json.dumps(request) for request in server.requests}) == len(server.requests)
