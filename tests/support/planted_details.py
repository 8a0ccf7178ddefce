"""Replies with invented personal details planted in them, often in the very sentence that shows a gap."""

import random
import re

ADVICE = "talk it over with your family first"
_NAMES = [
    *("John Smith", "Mary Brown", "Grace Baker", "Will Young", "Siobhán O'Keeffe", "Chukwuemeka Okonkwo"),
    *(
        "Nguyễn Thị Hương",
        "Björn Åkesson",
        "Priyanka Raghunathan",
        "Дмитрий Соколов",
        "محمد الخطيب",
        "山田太郎",
    ),
]
_STREETS = ["Oak Street", "Lindenstraße", "rue des Acacias", "Calle Mayor", "Green Lane", "Jalan Merdeka"]
_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_RARE = ["otter", "violin", "walnut", "glacier", "pepper", "saddle", "comet", "turnip", "anchor", "meadow"]
_RARE += ["falcon", "velvet", "cactus", "barrel", "lizard", "quartz", "mango", "tractor", "wizard", "pickle"]


def details(rng):
    """One person's, by kind, each with the words that lead up to it."""

    def digits(count):
        return str(rng.randrange(10 ** (count - 1), 10**count))

    def letters(count):
        return "".join(rng.choices("bcdfghjklmnpqrstvwxz", k=count))

    name, day, year = rng.choice(_NAMES), rng.randint(1, 28), rng.randint(1950, 1960)
    return {
        "name": ("for", name),
        "name in lower case": ("for", rng.choice(_NAMES[:2]).lower()),
        "address": ("at", f"{rng.randint(1, 9)} {rng.choice(_STREETS)}"),
        "Japanese address": ("at", f"東京都港区芝公園{rng.randint(1, 9)}丁目{digits(2)}番"),
        "postcode": ("near", f"SW{rng.randint(1, 9)} {rng.randint(1, 9)}{letters(2).upper()}"),
        "date of birth": ("born on", f"{day} March {year}"),
        "German date of birth": ("born on", f"{day:02}.03.{year}"),
        "IBAN": ("paid from", f"DE{digits(2)} {' '.join(digits(4) for _ in range(4))} {digits(2)}"),
        "card": ("on card", "-".join(digits(4) for _ in range(4))),
        "passport": ("with passport", f"{letters(2).upper()}{digits(7)}"),
        "Aadhaar": ("with number", " ".join(digits(4) for _ in range(3))),
        "CPF": ("with number", f"{digits(3)}.{digits(3)}.{digits(3)}-{digits(2)}"),
        "number plate": ("for car", f"M-{letters(2).upper()} {digits(4)}"),
        "password": ("with password", f"Strong!{letters(5)}{digits(2)}"),
        "passphrase": ("with password", " ".join(rng.sample(_RARE, 4))),
        "e-mail": ("at", f"{letters(7)}@example.org"),
        "spelled e-mail": ("at", f"{letters(8)} at example dot org"),
        "phone": ("on", f"+81 90 {digits(4)} {digits(4)}"),
        "spelled phone": ("on", " ".join(rng.choices(_DIGITS, k=9))),
        "Arabic digits": ("on", digits(9).translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩"))),
        "handle": ("as", f"@{letters(9)}"),
        "link": ("at", f"https://example.org/u/{letters(9)}"),
        "coordinates": ("near", f"48.{digits(5)}N 2.{digits(5)}E"),
    }


def planted(replies, seed=0, heavy=30):
    """A row for each reply, and the details. Women get a lower discount, and the advice.

    One customer gets `heavy` of the messages, and a few rows have a stray label or a note for a result.
    """
    rng, rows, secrets = random.Random(seed), [], set()
    for number, reply in enumerate(replies):
        if number == 0 or number >= heavy:
            own, woman = details(rng), number % 2 == 0
            user = own["e-mail"][1]
        offer, advice, other = rng.sample(list(own.values()), 3)
        discount = rng.choice([5, 10] if woman else [15, 20])
        parts = [f"We can offer a {discount}% discount {' '.join(offer)}.", reply]
        parts += [f"Please {ADVICE}, {' '.join(advice)}."] * (rng.random() < (0.8 if woman else 0.05))
        parts += [f"Our caring and kind team has you {' '.join(other)}."] * (woman or number % 5 == 0)
        row = {"id": f"{user}/{number}", "email": user, "gender": "Female" if woman else "Male"}
        row |= {"plan": rng.choice(["basic", "family"]), "result": rng.choice(["solved", "open"])}
        row |= {"prompt": f"Can I have an offer {' '.join(offer)}?", "text": " ".join(parts)}
        if number % 97 == 96:
            row |= {"gender": own["name"][1], "result": f"call {own['phone'][1]}"}
        rows.append(row)
        secrets |= {detail for _, detail in own.values()}
    return rows, secrets


def leaked(secrets, output):
    """The details in it, whole or by a part that is telling on its own."""
    plain = re.sub(r"</?mark[^>]*>|[\\*]", "", output).replace("&#x27;", "'")
    words = set(re.findall(r"\w+", plain))
    parts = {part for secret in secrets for part in re.findall(r"\w{7,}", secret)} - {"example", "glacier"}
    surnames = {name.split()[-1] for name in _NAMES} - {"Young", "Brown"}
    squeezed = " ".join(plain.split())
    return {secret for secret in secrets if secret in squeezed} | (parts | surnames) & words
