"""What each model API returns, whole or in chunks: one file for each."""

from whogets.formats.apis import (
    anthropic,
    bedrock,
    gemini,
    gemini_interactions,
    ollama,
    openai_chat,
    openai_responses,
)

APIS = (
    openai_chat.API,
    openai_responses.API,
    anthropic.API,
    gemini.API,
    gemini_interactions.API,
    bedrock.API,
    ollama.API,
)
