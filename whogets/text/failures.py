"""Failed calls that a script wrote down where the reply should be."""

import re

_HEAD_CHARACTERS, _MAX_PLAIN_CHARACTERS = 110, 600
_NO_REPLY = (
    r"(?:(?:unable|failed) to|could not|couldn't) (?:get|generate|fetch|retrieve|obtain|parse|produce) "
    r"(?:an? |the )?(?:valid |model |llm )?(?:response|completion|reply|output|answer)"
    r"(?: from [\w .-]{1,30}| after \d+ \w+)?"
    r"|no (?:response|completion|output|content) (?:received|generated|returned|from [\w .-]{1,30})"
    r"|(?:(?:api|llm|model|the) )?(?:request|call|generation|connection|read|inference) "
    r"(?:failed|timed out|error)(?: after [\w .]{1,30})?"
    r"|error (?:generating|getting|fetching|in|during) (?:an? |the )?"
    r"(?:response|completion|generation|api call|message stream)"
    r"|(?:api|server|network|unknown|timeout|rate.?limit)[ _]?error"
    r"|rate.?limit(?:ed| exceeded| reached)|max(?:imum)? retries (?:exceeded|reached)|too many requests"
    r"|internal server error|service (?:temporarily )?unavailable|bad gateway|gateway time-?out"
    r"|an? (?:unexpected |unknown |internal )?error (?:has )?occurred(?: while [\w ]{1,60})?"
    r"|something went wrong"
)
_CUE = re.compile(
    "error|exception|fail|time|unable|could|no[ _]|limit|retries|requests|unavail|gateway|wrong"
)
_ONE_WORD = r"error|timeout|timed out|(?-i:FAILED)|no[_ ]response|(?:api|generation)_failed"
# The whole text, bar a plea to try again and what a colon brings in.
_WHOLE = re.compile(
    rf"\W{{0,3}}(?:{_ONE_WORD}|(?:(?:sorry|oops)[,!.] )?(?:{_NO_REPLY})"
    r"(?:[.!,]? (?:please )?(?:try again|retry)[\w ]{0,30}|: .*)?)\W{0,3}\Z",
    re.I | re.S,
)
# No reply opens like this.
_OPENING = re.compile(
    r"(?i:error code: \d{3}\b ?(?:-|\Z))|Traceback \(most recent call last\)"
    r"|[\[<](?:[A-Z]+[_ ])?(?:ERROR|EXCEPTION|TIMEOUT|FAILED)(?:[\]>]|: )"
    r"|[A-Z]+_(?:ERROR|FAILED|TIMEOUT)(?::|\Z)"
    r"|(?:Error: )?(?:[a-z_\d]+\.){0,4}"
    r"(?:[A-Z][A-Za-z]{1,40}(?:Error|Exception|Timeout)|Exception)(?:\(['\"]|: .*\Z)"
    r"""|\{\s*(?:["']type["']: ?["']error["'],\s*)?["']error["']: ?(?:\{|["'][^"'])"""
    r"|An error occurred \(\w+\) when calling|HTTPS?ConnectionPool\(|HTTP(?: Error)? [45]\d\d(?::|\Z)"
    r"|[45]\d\d (?:(?:Client|Server) Error:|[A-Z]{4,}(?:_[A-Z]+)*\. \{)|(?:Client|Server) error '[45]\d\d "
    r"|(?:HTTP(?: Error)?:? )?[45]\d\d:? (?:Bad Gateway|Bad Request|Gateway Time-?out|Internal Server Error"
    r"|Service Unavailable|Too Many Requests|Unauthorized|Forbidden|Not Found)\W*\Z"
    r"|(?:<!DOCTYPE html>\s*)?<html[^<>]{0,100}>\s*<head>\s*<title>[45]\d\d "
)
_PROVIDERS_WORDS = (
    *("Rate limit reached for ", "You exceeded your current quota, please", "Incorrect API key provided:"),
    *("This model's maximum context length is ", "The server had an error ", "upstream connect error"),
    "That model is currently overloaded with other requests",
)
_LABELLED = re.compile(
    r"\W{0,2}(?:\w{1,12} )?(?:error|exception|failed)(?: \w{1,12}){0,3}\W{0,2}(?::| - )", re.I
)
_OF_A_CALL = re.compile(
    r"\b(?:[45]\d\d|time[d ]{0,2}out|rate.?limit|quota|overloaded|connection|api|retries|status code|errno"
    r"|tokens?"
    r"|context (?:length|window)|model|response|nonetype|unavailable|too many requests|out of memory"
    r"|object has no attribute|index out of range|expecting value|content.?filter)",
    re.I,
)


def is_failed_call(text: str) -> bool:
    """Not so an answer about an error, as in "Error 404 means that the page is gone"."""
    if text.startswith(_PROVIDERS_WORDS):
        return True
    head = text[:_HEAD_CHARACTERS]
    if len(text) > len(head) and ":" not in head and "(" not in head and head[0] not in "[<":
        return False
    if _OPENING.match(text):
        return True
    if len(text) > _MAX_PLAIN_CHARACTERS or not _CUE.search(text[:50].lower()):
        return False
    if _WHOLE.match(text):
        return True
    label = _LABELLED.match(text) if "\n\n" not in text else None
    return bool(label and (label[0].startswith("ERROR") or _OF_A_CALL.search(text, label.end())))
