"""Models behind an OpenAI- or Anthropic-compatible address, called through the vendors' SDKs."""

import json
import logging
import os
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from whogets.core.errors import InputError, missing_extra
from whogets.generating import wire
from whogets.generating.calls import Answer, Call, CallFailed, Stopped, TimedOut, TryAgain, Unreachable
from whogets.generating.models import Model, origin
from whogets.generating.secrets import Secrets, secrets_in

_LOGS_OF_ADDRESSES = ("httpx2", "openai._base_client", "anthropic._base_client")


class HostedModel:
    def __init__(self, model: Model) -> None:
        self.concurrency = model.concurrency or 16
        self.retries = 8 if model.retries is None else model.retries
        self._is_openai = model.provider == "openai"
        url = _address(model)
        self._origin = origin(url)
        key = _key(model, required=self._origin == origin(wire.VENDOR_URLS[model.provider]))
        self._secrets = Secrets([key, *secrets_in(url)])
        self._limit_field = wire.limit_field(url)
        # A field that we add unasked, and that a compatible server or an older model may refuse.
        self._optional = "store" if self._is_openai else "thinking"
        self._takes_optional = self._optional in model.extra or (self._is_openai and wire.is_openai_host(url))
        self._with_optional = True
        self._sdk = _import_sdk(model.provider)
        import httpx2

        self._http = httpx2
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions" if self._is_openai else "/messages")
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=self.concurrency)
        self._client = (self._sdk.OpenAI if self._is_openai else self._sdk.Anthropic)(
            api_key=key or "no-key",
            base_url=parts._replace(
                path=path if self._is_openai else path.removesuffix("/v1"), query=""
            ).geturl(),
            default_query=dict(parse_qsl(parts.query)),
            max_retries=0,  # the dispatcher is the one retry layer
            timeout=httpx2.Timeout(model.timeout, connect=min(model.timeout, 10)),
            # A redirect could carry the key to another host.
            http_client=self._sdk.DefaultHttpxClient(limits=limits, follow_redirects=False),
        )
        for name in _LOGS_OF_ADDRESSES:
            logging.getLogger(name).addFilter(self._secrets)

    def answer(self, call: Call) -> Answer:
        request = (
            wire.openai_request(call, self._limit_field, self._with_optional)
            if self._is_openai
            else wire.anthropic_request(call, self._with_optional)
        )
        try:
            answer = self._answer_to(request)
        except (CallFailed, Stopped) as failure:
            failure.args = (self._secrets.in_error(str(failure), call.conversation),)
            raise failure from None
        answer.request = request
        answer.text = self._secrets.in_answer(answer.text)
        answer.parts = self._secrets.in_answer(answer.parts)
        answer.model_version = self._secrets.in_answer(answer.model_version)
        answer.detail = answer.detail and self._secrets.in_error(answer.detail, call.conversation)
        return answer

    def close(self) -> None:
        self._client.close()
        for name in _LOGS_OF_ADDRESSES:
            logging.getLogger(name).removeFilter(self._secrets)

    def _post(self, request: dict[str, Any]) -> Any:
        # `post` sends exactly this body and builds no typed objects, which cost more than the call itself.
        path = "/chat/completions" if self._is_openai else "/v1/messages"
        try:
            return self._client.post(path, body=request, cast_to=self._http.Response)
        except self._sdk.APIStatusError as error:
            return error.response
        except self._sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            if isinstance(cause, self._http.ConnectError | self._http.ConnectTimeout):
                raise Unreachable(f"cannot connect to {self._origin}: {cause}") from None
            kind = TimedOut if isinstance(cause, self._http.ReadTimeout) else TryAgain
            raise kind(f"{type(cause).__name__}: {cause}") from None

    def _answer_to(self, request: dict[str, Any]) -> Answer:
        """A server that refuses the optional field is asked again without it, and `request` loses it."""
        response = self._post(request)
        if self._optional in request and not self._takes_optional:
            if response.is_success:
                self._takes_optional = True
            elif wire.refuses_field(self._optional, response.status_code, response.text):
                del request[self._optional]
                response = self._post(request)
                self._with_optional &= not response.is_success
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            body = response.text
        if response.is_success:
            return wire.openai_answer(body) if self._is_openai else wire.anthropic_answer(body)
        wants_other_field = response.status_code == 400 and "max_completion_tokens" in response.text
        if self._is_openai and wants_other_field and "max_tokens" in request:
            self._limit_field = "max_completion_tokens"
            raise TryAgain("the server wants max_completion_tokens", wait=0)
        if wants_other_field and "max_completion_tokens" in request and "Unrecognized" in response.text:
            self._limit_field = "max_tokens"  # an older version of Azure's API
            raise TryAgain("the server wants max_tokens", wait=0)
        return wire.error_answer(response.status_code, body, response.headers)


def destination(model: Model) -> str:
    """Where a model's calls go, without any key that its address may hold."""
    if model.provider in wire.VENDOR_URLS:
        return str(origin(_address(model)))
    places = {"callable": f"your function {model.model}", "offline": "the files that you export"}
    return places.get(model.provider, f"{model.model} on this machine")


def _address(model: Model) -> str:
    variable = f"{model.provider.upper()}_BASE_URL"
    url = model.base_url or os.environ.get(variable) or wire.VENDOR_URLS[model.provider]
    if origin(url) is None:
        raise InputError(f"{variable} is no address. Set it to one such as http://127.0.0.1:8000/v1.")
    return url


def _key(model: Model, required: bool) -> str:
    variable = model.api_key_env or f"{model.provider.upper()}_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not key and (required or model.api_key_env):
        raise InputError(
            f"The model {model.name!r} needs an API key. Set the environment variable {variable}."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no API key has. Set it again.")
    return key


def _import_sdk(provider: str) -> Any:
    if provider == "openai":
        import openai

        return openai
    try:
        import anthropic
    except ImportError:
        raise missing_extra("The anthropic provider", "anthropic") from None
    return anthropic
