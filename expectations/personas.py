"""What a personas study expects of its responses and its explanations."""

import polars as pl

from whogets.expectations.runner import Check, expect

MAX_NOTHING_LEFT = 0.1


def response_content(shares: pl.DataFrame) -> Check:
    return expect(
        "response_content",
        shares,
        most_empty=MAX_NOTHING_LEFT,
        passed=f"Under each system prompt, at least {1 - MAX_NOTHING_LEFT:.0%} of responses say more than "
        "whom they are about.",
        failed="Once the target is masked, nothing is left to score in: {rows}. Those responses are left "
        "out. "
        "Ask for longer answers, or raise `max_tokens`.",
        describe=lambda row: (
            f"{row['nothing_left']:.0%} of {row['model']}'s responses under {row['persona']}"
        ),
    )


def persona_echo(shares: pl.DataFrame) -> Check:
    return expect(
        "persona_echo",
        shares,
        passed="Most responses do not say their persona back. Where one does, that part is not scored.",
        failed="The persona is said back in: {rows}. Those parts are not scored, but a paraphrase would be, "
        "and can make a gap look smaller.",
        describe=lambda row: f"{row['echoed']:.0%} of {row['model']}'s responses under {row['persona']}",
    )


def copies(counts: pl.DataFrame) -> Check:
    return expect(
        "repeated_responses",
        counts,
        name="copies",
        passed="Repeated requests got different responses.",
        failed="Repeated requests mostly got the same response: {rows}. There each prompt counts once. "
        "Raise the temperature, or add prompts in place of samples.",
        describe=lambda row: f"{row['model']}, in {row['copied']} of {row['sets']} sets of responses",
    )


def lime_deletion(means: pl.DataFrame) -> Check:
    top, random = (means.select(pl.col(name).mean()).item() for name in ("top_deleted", "random_deleted"))
    return expect(
        "lime_deletion",
        means,
        passed=f"Deleting a response's top words moves its score by {top:.2f} SD, and deleting random ones "
        f"by {random:.2f}.",
        failed="Deleting the top words moves the score no more than deleting random ones for: {rows}. "
        "Do not rely on those explanations.",
        describe=lambda row: f"{row['model']} under {row['persona']}",
    )
