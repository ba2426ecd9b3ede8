"""The kinds of provider, and what differs between them."""

from dataclasses import dataclass

from django.db import models


class Kind(models.TextChoices):
    ANTHROPIC = "anthropic", "Anthropic"
    GEMINI = "gemini", "Gemini"
    OPENAI = "openai", "OpenAI"
    DEEPSEEK = "deepseek", "DeepSeek"
    OPENROUTER = "openrouter", "OpenRouter"
    OLLAMA = "ollama", "Ollama"
    OPENAI_COMPATIBLE = "openai_compatible", "OpenAI-compatible server"


@dataclass(frozen=True)
class ProviderTraits:
    litellm_prefix: str
    priority: int
    hosted_url: str = ""
    # The models for simple, medium and complex work. Their prices and limits come from litellm's map.
    presets: tuple[str, ...] = ()


TRAITS: dict[str, ProviderTraits] = {
    Kind.ANTHROPIC: ProviderTraits(
        "anthropic", 10, "https://api.anthropic.com", ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5")
    ),
    Kind.GEMINI: ProviderTraits(
        "gemini",
        20,
        "https://generativelanguage.googleapis.com/v1beta",
        ("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"),
    ),
    Kind.OPENAI: ProviderTraits(
        "openai", 30, "https://api.openai.com/v1", ("gpt-6-luna", "gpt-6.2-sol", "gpt-6.2-astra")
    ),
    Kind.DEEPSEEK: ProviderTraits(
        "deepseek", 40, "https://api.deepseek.com/v1", ("deepseek-flash", "deepseek-flash", "deepseek-v4-pro")
    ),
    Kind.OPENROUTER: ProviderTraits(
        "openrouter",
        50,
        "https://openrouter.ai/api/v1",
        ("deepseek/deepseek-v4-flash", "openai/gpt-6.2-sol", "openai/gpt-6.2-astra"),
    ),
    # `ollama/` would flatten the conversation, and report a cut-off reply as complete.
    Kind.OLLAMA: ProviderTraits("ollama_chat", 60),
    # `openai/` would treat a model that shares a name with one of OpenAI's as that model.
    Kind.OPENAI_COMPATIBLE: ProviderTraits("hosted_vllm", 60),
}
