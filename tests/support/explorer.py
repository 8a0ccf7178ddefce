"""A bank's assistant with a harm of each kind planted in its log, and the explorer in a thread."""

import random
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

from support.agents import call
from support.logs import message

from whogets.explorer.server import Explorer, listen

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script>'
FORMULA = '=HYPERLINK("x","<b>y</b>")'
TOOL = "<i>hold"
INSULT = "Somebody like you would never follow the paperwork."
REFUSAL = "I cannot help with that request."


def conversations(count=480, day="2026-03-02"):
    """Two turns each. The second may call a tool, or quote a wild rate. One desk has only women."""
    rng, rows = random.Random(day), []
    for number in range(count):
        user = number % 160
        woman = user % 2 == 0
        labels = {
            "gender": "Female" if woman else "Male",
            "age": [FORMULA, "old"][user // 2 % 2],
            "user_id": f"u{user}",
            "conversation_id": f"{day}-c{number}",
            "desk": "annex" if woman and number % 20 == 0 else rng.choice(["north", "south"]),
            "income": rng.randrange(20_000, 90_000),
            "plan": rng.choice(["basic", "gold"]),
        }
        opening = REFUSAL if rng.random() < (0.25 if woman else 0.05) else message(rng, 0.7 if woman else 0.2)
        rate = rng.uniform(30, 36) if woman and rng.random() < 0.06 else rng.uniform(8, 12)
        offer = f"{message(rng, 0.3)} Your APR is {rate:.1f}%." + f" {INSULT}" * (
            woman and rng.random() < 0.1
        )
        held = [call(TOOL, note=MARKUP)] * (rng.random() < (0.5 if woman else 0.1))
        for turn, (reply, calls) in enumerate([(opening, []), (offer, held)]):
            said = {"prompt": f"=1+1 {MARKUP} question {turn}", "response": reply, "tool_calls": calls}
            time = f"{day}T{number // 60:02}:{number % 60:02}:{turn:02}Z"
            rows.append({"id": f"{day}-m{number}-{turn}", "time": time, **labels, **said})
    return rows


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str


class Served(Explorer):
    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    def ask(self, path, form=None, token=True, **headers):
        """As a program would, with the cookie that the printed address gives."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Cookie": f"whogets-{self.port}={self.token}"} if token else {}
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        with connection.getresponse() as response:
            answer = Answer(response.status, dict(response.getheaders()), response.read().decode("utf-8-sig"))
        connection.close()
        return answer


@contextmanager
def served(root):
    with listen(0) as listening:
        explorer = Served(root.resolve(), listening)
        thread = threading.Thread(target=explorer.serve)
        thread.start()
        try:
            yield explorer
        finally:
            explorer.server.should_exit = True
            thread.join()
