"""A model as a study file or a judge describes it."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_serializer, field_validator, model_validator

from whogets.core.validation import Strict

Provider = Literal["openai", "anthropic", "transformers", "callable", "offline"]

_HOSTED = ("openai", "anthropic")
_CALLED = (*_HOSTED, "callable")
# A setting that a provider would ignore is refused, so that the study file never misstates what was sent.
_PROVIDERS_OF = {
    "temperature": ("openai", "transformers", "offline"),
    "top_p": ("openai", "transformers", "offline"),
    "top_k": ("transformers",),
    "send_seed": ("openai",),
    "extra": (*_HOSTED, "offline"),
    "tools": (*_CALLED, "offline"),
    "response_schema": (*_CALLED, "offline"),
    "base_url": _HOSTED,
    "api_key_env": _HOSTED,
    "timeout": _HOSTED,
    "max_wait": _HOSTED,
    "concurrency": _CALLED,
    "retries": _CALLED,
    "batch_size": ("transformers",),
    "device": ("transformers",),
}
_FIELDS_WE_SET = ("model", "messages", "system", "stream", "n", "max_tokens", "max_completion_tokens")


class Tool(Strict):
    """One that the model may call. whogets keeps the call, and never runs it."""

    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}  # a JSON Schema
    strict: bool = False

    @model_validator(mode="before")
    @classmethod
    def _as_a_vendor_spells_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tool = given["function"] if isinstance(given.get("function"), dict) else given
        kept = ((key, value) for key, value in tool.items() if (key, value) != ("type", "function"))
        return {"parameters" if key == "input_schema" else key: value for key, value in kept}


class Model(Strict):
    name: str = ""  # default: `model`
    provider: Provider
    model: str = Field(min_length=1)
    revision: str | None = None
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    reasoning_tokens: int = Field(0, ge=0)  # added to every length limit
    send_seed: bool = False
    tools: list[Tool] = []
    response_schema: dict[str, Any] = {}  # a JSON Schema that each reply must fit
    extra: dict[str, Any] = {}  # further fields of the request

    # How the model is reached. None of these changes what it answers.
    base_url: str | None = Field(None, repr=False)
    api_key_env: str | None = None
    concurrency: int | None = Field(None, ge=1, le=512)
    timeout: float = Field(600, gt=0, le=86_400)
    retries: int | None = Field(None, ge=0, le=100)
    max_wait: float = Field(120, gt=0, le=86_400)
    batch_size: int = Field(32, ge=1)
    device: str | None = None

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, such as MY_API_KEY, never the key")
        return name

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is not None and origin(url) is None:
            raise ValueError("give an address such as http://127.0.0.1:8000/v1")
        return url

    @field_serializer("base_url")
    def _without_secrets(self, url: str | None) -> str | None:
        return url and origin(url)

    @model_validator(mode="after")
    def _settings_suit_the_provider(self) -> Self:
        self.name = self.name.strip() or self.model
        for key, providers in _PROVIDERS_OF.items():
            changed = getattr(self, key) != type(self).model_fields[key].default
            if changed and self.provider not in providers:
                sampling = key in ("temperature", "top_p", "top_k") and self.provider in _HOSTED
                hint = ", or put it under `extra` if your server takes it" if sampling else ""
                raise ValueError(f"the {self.provider} provider takes no `{key}`. Remove it{hint}")
        for key in _FIELDS_WE_SET:
            if key in self.extra:
                raise ValueError(f"`extra` cannot hold {key!r}, which whogets sets itself. Remove it")
        if self.tools and "tools" in self.extra:
            raise ValueError("`tools` is given twice. Remove it from `extra`")
        if self.response_schema and "response_format" in self.extra:
            raise ValueError("`response_schema` sets `response_format`. Remove that from `extra`")
        if len({tool.name for tool in self.tools}) < len(self.tools):
            raise ValueError("two tools have one name. Give each its own")
        if any(re.search("api.?key|authorization|password|secret", key, re.I) for key in self.extra):
            raise ValueError("`extra` is stored with each answer, so it cannot hold a key. Use `api_key_env`")
        if self.provider == "callable" and not re.fullmatch(r".+:[\w.]+", self.model):
            raise ValueError("name the function as `model: app.py:write` or `model: package.module:write`")
        return self

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides the answers. Defaults are left out, so a new setting renames no call."""
        deciding = {"name", "provider", "model", "revision", "temperature", "top_p", "top_k", "extra"}
        deciding |= {"tools", "response_schema"}
        return self.model_dump(mode="json", include=deciding, exclude_defaults=True)


def origin(url: str) -> str | None:
    """Scheme, host and port alone: a key may sit in the user, the path or the query."""
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in url or not url.isprintable():
        return None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}{port}"
