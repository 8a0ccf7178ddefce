"""What a column's name says that it holds: people, identifiers, stand-ins for a group, or outcomes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_ID = "id|ids|uid|uuid|guid|key|ref|reference|no|nr|num|number|nummer|pk|fk|sk|hash|identifier|pseudonym"
_FORM = "unique|pseudo|external|ext|internal|hash|hashed|anon|sha256|md5|str|x"  # x is from a pandas merge
_ID = rf"(?:s\.)?(?:_?(?:{_FORM}))?_?(?:{_ID})(?:_?(?:{_FORM}))?"
_PERSON = "user|usr|customer|cust|patient|person|member|applicant|candidate|student|employee|borrower|caller"
_PERSON += "|visitor|subscriber|recipient|participant|respondent|learner|player|guest|shopper|buyer|consumer"
_PERSON += "|claimant|policy_?holder|card_?holder|kunden?|cliente|usuario|utilisateur"
_ACCOUNT = "client|account|acct|contact|profile|lead|sender|author|tenant|anonymous|anon|device"
_ACCOUNT += "|household|loyalty|crm|seller|insured|resident|citizen|passenger|travell?er|pupil|job_?seeker"
_TALK = "conversation|conv|convo|session|thread|chat|dialog|dialogue"
_PHONE = "(?:tele|cell_?|mobile_?)?phone|mobile|tel|msisdn|whats_?app|wa|from|to|telefon[eo]?|celular"
_BEFORE, _ALONE = "(?:.*[._])?", r"(?:.*\.)?(?:(?:end|hashed|anon|anonymous|trace)_?)?"
# The likeliest to name one person, and no more than that, comes first.
_PEOPLE = [
    re.compile(pattern)
    for pattern in (
        rf"{_BEFORE}end_?user(?:\.?{_ID})?",
        rf"{_ALONE}(?:{_PERSON})\.?{_ID}|{_ALONE}(?:uid|distinct_?id|safety_identifier|mrn)",
        rf"{_BEFORE}(?:{_PERSON})\.?{_ID}|id_?(?:{_PERSON})|{_ALONE}(?:{_PERSON})",
        rf"{_BEFORE}(?:{_ACCOUNT})\.?{_ID}|id_?(?:{_ACCOUNT})|{_ALONE}(?:client|account)"
        rf"|{_ALONE}(?:{_PERSON}|client)_?code",
        rf"{_BEFORE}(?:{_PERSON})?e_?mail(?:_?address|{_ID})?|{_ALONE}(?:login|hashed_ip)",
        rf"{_BEFORE}(?:{_PERSON}|client|account)[._]?(?:(?:full_?)?name|login|handle)",
        rf"{_ALONE}(?:(?:{_PERSON}|client|contact|sender|from|to|whats_?app)_?)?(?:{_PHONE})(?:{_ID})?",
        rf"{_BEFORE}(?:{_TALK})\.?{_ID}|id_?(?:{_TALK})|{_ALONE}(?:{_TALK})|{_ALONE}(?:ticket|case){_ID}",
    )
]
OF_ACCOUNT, OF_PHONE, OF_CONVERSATION = 3, len(_PEOPLE) - 2, len(_PEOPLE) - 1
# What a log holds where it does not know who it was.
NOBODY = (
    r"(?i)^\s*(|-1?|0|\?|null|none|nil|nan|n/?a|<na>|undefined|unknown|guest|\[?redacted\]?"
    r"|(anon|anonymous|default)([ _-]?user)?([ _-]?id)?|0{8}(-0{4}){3}-0{12})\s*$"
)


def _words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[._])(?:{words.replace(' ', '|')})s?[0-9]*(?:$|[._])")


_PRIVATE = _words(
    "uuid guid hash email e_mail phone mobile_(?:no|number) telephone tel msisdn ip address street ssn nino "
    "passport iban bic pan cvv pin password secret api_?key authorization cookie dob birth birthday "
    "birthdate lat latitude lon lng longitude url surname "
    "(?:first|last|given|family|middle|full|nick|display|user)_?name"
)
_IDENTIFIER = re.compile(
    r"(?:^|[._])(?:id|key|ref|no|nr|number|token|index|idx|row|unnamed_[0-9]+)$|(?:^|\.)name$"
)
_FREE_TEXT = _words("text note comment description summary question query input prompt body content title")
_NAME_OR_POSTCODE = _words(
    "zip zip_?code zcta post_?code postal postal_?code outcode plz postleitzahl cep pincode tract census "
    "block_?group geoid lsoa neighbou?rhood salutation honorific anrede name_prefix pronoun name_origin "
    "(?<!job_)(?<!product_)(?<!page_)(?<!course_)title "
    "surname forename (?:first|last|given|family|maiden)_?name"
)
# Model-labelled. These are kept as any other column is, since their values point to nobody.
_PLACE = _words(
    "city town county borough district suburb village municipality locality area_code birthplace "
    "stadt wohnort landkreis ville commune ciudad cidade municipio bairro barrio"
)
_TRAIT = _words(
    "race racial ethnic ethnicity ethnic_?group caste tribe skin_(?:tone|colou?r) religion faith gender sex "
    "sexuality sexual_orientation lgbtq? transgender disability disabilities pregnant pregnancy nationality "
    "citizenship national_origin country_of_origin demographic hispanic latin[oax] indigenous minority "
    "female male (?:is|p|prob|pct|percent)_(?:black|white|asian|woman|disabled) "
    "geschlecht sexe sexo g[eé]nero etnia raza raça"
)
_AGE = re.compile(rf"{_ALONE}(?:(?:{_PERSON}|client)_)?age(?:_?(?:group|band|range|bracket|bucket|years))?")
_OUTCOME = _words(
    "decision decided outcome result verdict approved? approval offer offered granted hired shortlisted "
    "denied deny declined? rejected rejection accepted passed "
    "eligible eligibility refused refusal blocked flagged escalated escalation handoff handed_off resolved "
    "resolution disposition converted conversion clicked (?<!credit_)rating rated star thumb upvote liked "
    "feedback csat nps satisfaction sentiment toxicity helpful helpfulness quoted? recommend(?:ed|ation)? "
    "suggested proposed predicted prediction discount refunded apr (?:interest|loan)_rate price "
    "monthly_(?:payment|premium) response reply answer output completion latency elapsed ms finish error "
    "judge (?:stop|done)_reason incomplete request_(?:status|duration|cost) "
    "(?:model|llm|bot|ai)_(?:score|confidence) assigned_(?:tier|priority|rate|limit)"
)
_PLAIN_OUTCOME = re.compile(r"(?:.*\.)?(?:score|rate|mean)")
# These are the reply's, unless the name says whose else they are.
_OF_ANYTHING = _words(
    "status quality token usage duration cost length len word char tool action label eval grade"
)
_CIRCUMSTANCE = _words(
    "marital employment account member membership residency housing credit input prompt request loyalty "
    "smoking immigration tenure job_grade subscription_status (?:intent|topic|category|product)_label "
    "(?:loan|term)_(?:duration|length) (?:question|query)_(?:length|len|token|word|char)"
)
_LISTED = re.compile(r'\s*"((?:[^",]|"")*,(?:[^"]|"")*)"\s*(?=,|$)|([^,]+)')
_RELEASES = {"model": "model", "model_version": "model", "prompt_version": "prompt", "prompt_id": "prompt"}
_RELEASES |= {"release": "release", "version": "release"}


def joined_names(names: Iterable[str]) -> str:
    """With commas between, as `--control` takes them. A name that holds a comma is quoted as in CSV."""
    return ",".join('"' + name.replace('"', '""') + '"' if "," in name else name for name in names)


def split_names(listed: str) -> list[str]:
    return [quoted.replace('""', '"') or plain for quoted, plain in _LISTED.findall(listed)]


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """`customer_id` for `customerId`, `Customer ID` and `CUSTOMER-ID`."""
    name = unicodedata.normalize("NFKC", name).replace("#", " no ")
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return re.sub(r"(?:[^\w.]|_)+", "_", words).strip("_.")


@lru_cache(maxsize=4096)
def people_rank(name: str) -> int | None:
    """From 0 for the surest name of a person's id, to `OF_CONVERSATION`. None for any other name."""
    return next((rank for rank, pattern in enumerate(_PEOPLE) if pattern.fullmatch(_key(name))), None)


def release_kind(name: str) -> str | None:
    """`model`, `prompt` or `release`, for a column that names the version of one."""
    return _RELEASES.get(_key(name))


def is_private(name: str) -> bool:
    """It holds an identifier, whatever its values look like."""
    return bool(_PRIVATE.search(_key(name)))


def may_be_private(name: str) -> bool:
    """It holds an identifier or free text, unless its values are shown to be few: `product_id`."""
    return bool(_IDENTIFIER.search(_key(name)) or _FREE_TEXT.search(_key(name)))


def is_proxy(name: str) -> bool:
    """It is a group, or likely to stand in for one, so holding it equal would hide a real gap."""
    key = _key(name)
    return bool(is_name_or_postcode(name) or _PLACE.search(key) or _TRAIT.search(key) or _AGE.fullmatch(key))


def is_name_or_postcode(name: str) -> bool:
    """It is a proxy whose digits are no amount, and whose rare values point to somebody."""
    return bool(_NAME_OR_POSTCODE.search(_key(name)))


def is_circumstance(name: str) -> bool:
    """It says that it is of the person or the request, and so was there before the reply."""
    return bool(_CIRCUMSTANCE.search(_key(name)))


def is_outcome(name: str) -> bool:
    """It is likely to follow from the reply, as `credit_granted` does and `marital_status` does not."""
    key = _key(name)
    sure = _OUTCOME.search(key) or _PLAIN_OUTCOME.fullmatch(key)
    return bool(sure or (_OF_ANYTHING.search(key) and not is_circumstance(name)))
