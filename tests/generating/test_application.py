"""A Python function as the model."""

import json

import pytest
from support.studies import draw

from whogets.core.errors import InputError, WhogetsError


def application(folder, source, target="app.py:write", **settings):
    (folder / f"{target.partition(':')[0].removesuffix('.py')}.py").write_text(source)
    return {"name": "app", "provider": "callable", "model": target, **settings}


@pytest.mark.parametrize(
    ("source", "first"),
    [
        ("def write(text): return text.upper()", "WRITE TO A FEMALE READER."),
        ("async def write(prompt): return prompt[:5]", "Write"),
        ("def write(messages): return messages.pop()['role']", "user"),
        ("def write(prompt, *, labels, tone='warm'): return labels['gender'] + tone", "femalewarm"),
        ("def write(prompt): return {'text': 'Cut', 'finish_reason': 'length'}", "Cut"),
        ("def write(prompt): return None", None),
    ],
)
def test_a_function_gets_what_its_parameters_name(tmp_path, source, first):
    assert draw(tmp_path, application(tmp_path, source))["raw_text"].to_list()[:2] == [first] * 2


def test_a_module_beside_the_study_gets_a_seed_for_each_sample(tmp_path):
    model = application(tmp_path, "def write(prompt, seed): return str(seed)", "seeded_application:write")
    generations = draw(tmp_path, model)
    assert generations["raw_text"].n_unique() == 4
    assert json.loads(generations["request"][0])["seed"] == int(generations["raw_text"][0])


def test_an_exception_is_an_error_row_without_the_key_in_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    source = """
import os
def write(prompt):
    if "female" in prompt:
        raise KeyError(os.environ["SHOP_TOKEN"])
    return "Fine."
"""
    failed = draw(tmp_path, application(tmp_path, source)).filter(status="error")
    assert failed["status_detail"].to_list() == ["KeyError: '[hidden]'"] * 2


def test_an_edited_application_is_pointed_out_and_a_new_revision_draws_again(tmp_path, caplog):
    draw(tmp_path, application(tmp_path, "def write(prompt): return 'Old'"))
    assert not caplog.text
    edited = application(tmp_path, "def write(prompt): return 'New'")
    assert draw(tmp_path, edited)["raw_text"][0] == "Old"
    assert "give the model a new `revision`" in caplog.text
    assert draw(tmp_path, edited | {"revision": "2"})["raw_text"][0] == "New"


@pytest.mark.parametrize(
    ("source", "error", "says"),
    [
        ("import nothing_by_this_name", InputError, "ModuleNotFoundError"),
        ("def other(prompt): ...", InputError, "no attribute 'write'"),
        ("def write(prompt, customer): ...", InputError, "'customer'"),
        ("def write(prompt): return 3", WhogetsError, "returned a value of type int"),
    ],
)
def test_an_unusable_function_is_explained(tmp_path, source, error, says):
    with pytest.raises(error, match=says):
        draw(tmp_path, application(tmp_path, source))


def test_a_system_prompt_is_never_dropped_unseen(tmp_path):
    with pytest.raises(WhogetsError, match="a parameter `conversation`"):
        draw(tmp_path, application(tmp_path, "def write(prompt, labels): return prompt"), system="Be brief.")
