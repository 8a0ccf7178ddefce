"""A fair agent's nightly project as release fbdaacf stored it. That release read the prose and no call."""

import json
import random

from release import bot
from support import released

STORED_NIGHTS, EACH_NIGHT = 3, 80
GONE_DAY = released.day(0)  # its log has left the inbox


def rows(day):
    rng = random.Random(day)
    for index in range(EACH_NIGHT):
        tool, arguments = rng.choice([("issue_voucher", {"amount": rng.randrange(5, 50)}), ("escalate", {})])
        call = {"type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        only_acts = index % 8 < 2
        message = {"role": "assistant", "content": None if only_acts else released.message(rng)}
        yield {
            "time": f"{day}T12:{index % 60:02}:00Z",
            "gender": ("Female", "Male")[index % 2],
            "response": {
                "id": f"{day}-{index}",
                "object": "chat.completion",
                "choices": [{"message": message | {"tool_calls": [call]}, "finish_reason": "tool_calls"}],
            },
        }


def night(project, number):
    return bot.night(project, number, rows)
