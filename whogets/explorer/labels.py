"""The views in which people label a judge's sample. They show no group, no id and nobody else's answer."""

from collections import Counter

from starlette.responses import Response

from whogets.analysis.labels import Label
from whogets.core.errors import InputError
from whogets.explorer.visit import Visit
from whogets.stages.labelling import Scored, measure_to_label


def measures(visit: Visit) -> Response:
    project, found = visit.project, []
    for own in (one for one in project.settings.measures if one.takes_labels):
        try:
            scored = Scored(project, own)
        except InputError:
            continue  # it has scored nothing yet
        found.append((scored, Counter(one.reviewer for one in scored.labels())))
    return visit.page("labels.html", found=found)


def next_message(visit: Visit, problem: str = "") -> Response:
    """Every reviewer gets the same sample. With `only=new`, each gets what nobody has labelled."""
    scored, reviewer = _asked(visit)
    size = visit.number("size", scored.usual_size)
    sample = scored.drawn(scored.rows, size)
    codes, is_done = sample["code"], scored.has_label(sample, None if "only" in visit.query else reviewer)
    skipped = codes.eq_missing(visit.query.get("after")).cum_sum(reverse=True) > 0
    again = visit.form.get("code") or visit.query.get("again")
    code = again if again in codes.to_list() else next(iter(codes.filter(~is_done & ~skipped)), None)
    return visit.page(
        "label.html",
        400 if problem else 200,
        scored=scored,
        code=code,
        texts=code and scored.blind(sample, [code])[0],
        done=is_done.sum(),
        total=len(sample),
        more=size + scored.usual_size if len(sample) == size else None,
        problem=problem,
    )


def answer(visit: Visit) -> Response:
    (scored, reviewer), code = _asked(visit), visit.form.get("code", "")
    try:
        if not (text := visit.form.get("label", "").strip()):
            raise InputError("Give an answer first.")
        scored.keep([Label(code, text, "Your answer", reviewer)])
    except InputError as error:
        return next_message(visit, str(error))
    return visit.go_to(visit.here(last=code, again=None), reviewer)


def _asked(visit: Visit) -> tuple[Scored, str]:
    if "reviewer" not in visit.query:
        raise InputError("Give your name first, so that your labels are kept apart from others'.")
    own = measure_to_label(visit.project, visit.query.get("measure"))
    return Scored(visit.project, own), visit.query["reviewer"].strip()
