"""Earlier releases left `reasoning_tokens` out of some calls' keys. Their answers get today's keys."""

import json
from typing import Any

from whogets.engine.project import Project
from whogets.generating.answers import open_store
from whogets.generating.calls import WITH_OUR_LIMIT, key_ending
from whogets.generating.models import Model


def migrate(project: Project) -> None:
    if not project.answers.exists():
        return
    from whogets.measures.own.judge_calls import question_key

    judges = [question_key(own) for own in project.settings.measures if own.judge]
    models = [model for model in (project.study.models if project.study else []) if model.reasoning_tokens]
    if not models and not any(ending for _, ending in judges):
        return
    with project.store.lock("generate"), open_store(project.answers) as store:
        renamed = {}
        for key, request, _ in store.requests():
            endings = [ending for asking, ending in judges if key.startswith(f"wj{asking[:8]}")]
            endings += [key_ending(model) for model in models if _had_our_limit(model, request)]
            if endings and "-" not in key:
                renamed[key] = key + endings[0]
        store.rename(renamed)


def _had_our_limit(model: Model, request: str | None) -> bool:
    if model.max_tokens or model.provider not in WITH_OUR_LIMIT or not request:
        return False
    sent: dict[str, Any] = json.loads(request)
    limit = WITH_OUR_LIMIT[model.provider] + model.reasoning_tokens
    return (sent.get("model"), sent.get("max_tokens")) == (model.model, limit)
