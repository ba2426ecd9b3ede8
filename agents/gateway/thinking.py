"""How hard a model is told to think, and how much of a reply's length is set aside for that."""

from agents.gateway.activities import Effort
from agents.gateway.catalog import entry_for
from agents.gateway.kinds import Kind
from agents.gateway.models import Operation, ProviderModel, Run

# Thinking is paid from max_tokens, and can use all of it before the reply begins. Few models can be told to do none.
_HEADROOM = {Effort.NONE: 4096, Effort.LOW: 12_000, Effort.MEDIUM: 32_000}


def headroom(model: ProviderModel, effort: Effort) -> int:
    """Ollama has every model think that can, and does not say in advance which those are."""
    return _HEADROOM[effort] if model.can_reason or model.provider.kind == Kind.OLLAMA else 0


def reasoning_effort(model: ProviderModel, effort: Effort) -> str:
    """The nearest value that the model accepts. Empty where it is best told nothing."""
    kind, entry = model.provider.kind, entry_for(model.provider.kind, model.name)
    if kind == Kind.OLLAMA:
        if model.name.startswith("gpt-oss"):  # It always thinks, and has levels.
            return Effort.LOW if effort == Effort.NONE else effort
        return effort if effort == Effort.NONE else ""  # Any other value is an error for a model that cannot think.
    if not model.can_reason or kind == Kind.OPENAI_COMPATIBLE:  # Those servers agree on no such field.
        return ""
    if kind == Kind.ANTHROPIC and entry and not entry.get("supports_adaptive_thinking"):
        return ""  # The older models think only when they are given an effort.
    can_stop = kind == Kind.DEEPSEEK or entry.get("supports_none_reasoning_effort")
    return Effort.LOW if effort == Effort.NONE and not can_stop else effort


def ran_out_while_thinking(run: Run) -> bool:
    """Whether the run's last reply did. The same request would then only do it again."""
    last = run.operations.exclude(state=Operation.State.FAILED).first()
    return bool(last and last.state == Operation.State.CUT_OFF and 2 * last.reasoning_tokens > last.output_tokens)
