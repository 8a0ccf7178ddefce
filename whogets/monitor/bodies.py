"""What each chat service's webhook takes: the body, its size, and how users' text stays text in it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Line(NamedTuple):
    text: str  # may hold users' labels
    link: str = ""  # to a report


def joined(lines: Sequence[Line], escape: Callable[[str], str] = str) -> str:
    return "\n".join(f"{escape(line.text)} {line.link}".rstrip() for line in lines)


def without_markup(text: str) -> str:
    """For a service that has no escapes: the full-width form of each character that it would act on."""
    active = r"[<>*~`\[\]]|(?<!\w)@|(?<![^\W_])_|_(?![^\W_])|:(?=//)"
    return re.sub(active, lambda found: chr(ord(found[0]) + 0xFEE0), text)


def _slack(lines: Sequence[Line]) -> dict[str, Any]:
    # Slack would read <!channel> or <url|label> as its own markup, and its look-alikes a bare @channel.
    text = joined(lines, lambda text: re.sub(r"(?<!\w)@(?=\w)", "@\N{ZERO WIDTH SPACE}", text))
    return {"text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), "mrkdwn": False}


def _discord(lines: Sequence[Line]) -> dict[str, Any]:
    content = joined(lines, lambda text: re.sub(r"[\\*_~`|<>\[\]#@]|:(?=\S)|^-", r"\\\g<0>", text))
    return {"content": content, "allowed_mentions": {"parse": []}}


def _google_chat(lines: Sequence[Line]) -> dict[str, Any]:
    return {"text": joined(lines, without_markup)}


def _teams(lines: Sequence[Line]) -> dict[str, Any]:
    """A TextRun, unlike a TextBlock, is not read as Markdown. `text` is for flows that users have built."""
    blocks = []
    for line in lines:
        runs: list[dict[str, Any]] = [{"type": "TextRun", "text": line.text}]
        if line.link:
            opening = {"type": "Action.OpenUrl", "url": line.link}
            runs.append({"type": "TextRun", "text": " Report", "selectAction": opening})
        blocks.append({"type": "RichTextBlock", "inlines": runs})
    card = {"type": "AdaptiveCard", "version": "1.2", "body": blocks, "msteams": {"width": "Full"}}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment], "text": _slack(lines)["text"]}


@dataclass(frozen=True)
class Service:
    path: str  # a pattern for its URLs' paths, which unlike their hosts are the same in every cloud
    fields: Callable[[Sequence[Line]], dict[str, Any]]
    limit: int  # bytes of a body

    def body(self, lines: Sequence[Line]) -> bytes:
        return json.dumps(self.fields(lines), ensure_ascii=False).encode(errors="replace")


_SERVICES = (
    Service(r"/api(/v\d+)?/webhooks/\d+/[\w-]+/?$", _discord, 2_000),
    Service(r"/v1/spaces/[^/]+/messages$", _google_chat, 4_000),
    Service(r"/triggers/[^/]+/paths/invoke|/webhookb2/", _teams, 20_000),
    Service("", _slack, 4_000),
)


def service_at(url: str) -> Service:
    """Any address that is not another service's gets Slack's body."""
    return next(service for service in _SERVICES if re.search(service.path, url.partition("?")[0]))
