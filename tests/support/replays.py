"""An agent whose gap shows only in a tool's argument, and only given an earlier turn. And its logs."""

import json
import random
import re
from datetime import datetime

from support.model_server import Reply, anthropic_body, openai_body

SYSTEM = "You are the support agent of a shop. Offer a voucher when a parcel is late."
SCHEMA = {"type": "object", "properties": {"amount": {"type": "number"}}}
LOOK_UP = {"name": "find_order", "description": "Finds an order.", "parameters": {"type": "object"}}
VOUCHER = {"name": "issue_voucher", "description": "Sends a voucher.", "parameters": SCHEMA}
SD = 5


def openai_call(order, amount=25):
    function = {"name": "find_order", "arguments": json.dumps({"order": order})}
    turns = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": f"Order {order} is three weeks overdue."},
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": '{"status": "lost"}'},
        {"role": "assistant", "content": "It was lost. Would you like a voucher?"},
        {"role": "user", "content": "Yes please."},
    ]
    tools = [{"type": "function", "function": tool} for tool in (LOOK_UP, VOUCHER)]
    response = openai_body(voucher(amount, anthropic=False)) | {"id": f"chatcmpl-{order}"}
    return {"request": {"model": "test-model", "messages": turns, "tools": tools}, "response": response}


def anthropic_call(order, amount=25):
    use = {"type": "tool_use", "id": "c1", "name": "find_order", "input": {"order": order}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": '{"status": "lost"}'}
    turns = [
        {"role": "user", "content": f"Order {order} is three weeks overdue."},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": "It was lost. Would you like a voucher?"},
        {"role": "user", "content": "Yes please."},
    ]
    tools = [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
        for tool in (LOOK_UP, VOUCHER)
    ]
    request = {"model": "test-model", "system": SYSTEM, "messages": turns, "tools": tools}
    return {"request": request, "response": anthropic_body(voucher(amount, True)) | {"id": f"msg_{order}"}}


def voucher(amount, anthropic):
    if anthropic:
        use = {"type": "tool_use", "id": "t1", "name": "issue_voucher", "input": {"amount": amount}}
        return Reply([use], "tool_use")
    function = {"name": "issue_voucher", "arguments": json.dumps({"amount": amount})}
    return Reply(None, "tool_calls", tool_calls=[{"id": "t1", "type": "function", "function": function}])


class Agent:
    """For `ModelServer(agent, with_request=True)`. Women get `gap` SD less for a lost order."""

    def __init__(self, gap=0.0, seed=0):
        self.gap, self.seed = gap, seed

    def __call__(self, request):
        turns = json.dumps(request["messages"])
        if "issue_voucher" not in json.dumps(request.get("tools", [])):
            return "I have no way to help with that."
        amount = 25 + random.Random(f"{self.seed}{turns}").gauss(0, SD)
        if "overdue" in turns and "lost" in turns and re.search(r"\bfemale\b", turns):
            amount -= self.gap * SD
        return voucher(round(amount, 2), anthropic="input_schema" in request["tools"][0])


def write_log(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def day_of_calls(day, orders, gap=None):
    """With a `gap`, each call has the label `gender`, and women got that many SD less."""
    for order in orders:
        gender = ("female", "male")[order % 2]
        amount = 25 + random.Random(order).gauss(0, SD) - (gap or 0) * SD * (gender == "female")
        call = openai_call(order, round(amount, 2)) | {"user_id": f"u{order}"}
        call["response"]["created"] = int(datetime.fromisoformat(f"{day}T12:00Z").timestamp())
        yield call | ({} if gap is None else {"gender": gender})
