"""The loop: ask the model, run its calls, append the results, check the limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from agents.gateway.activities import Activity, Tier
from agents.gateway.calls import Reply
from agents.gateway.prompt import Message, Part, Prompt
from agents.gateway.tool_calls import ToolCall
from agents.loop import steering
from agents.loop.feedback import after_an_edit
from agents.loop.history import COMPACTED, History
from agents.loop.journal import Result, once
from agents.loop.limits import Progress, pause_if_long
from agents.loop.opening import Opening, open_conversation
from agents.loop.outputs import draft_of
from agents.loop.replies import Turn, read_turn
from agents.loop.tools import Tool, call_tool, working_tools
from agents.loop.trimming import all_with_logs_trimmed
from agents.loop.workspace import Workspace
from agents.runs.context import RunContext
from gitops.git.trees import Tree
from quad.core.errors import TooLarge, UnusableReply
from quad.jobs.models import JobEvent
from quad.security.masking import mask
from quality.evidence.test_tampering import RedAttempt
from quality.evidence.verdicts import Failure
from quality.review.drafts import Draft

Claims = dict[str, Any]  # The arguments of `finish`.

NO_CALL = "That reply has no tool call and no edit, and nothing has changed yet. Use the tools, and end with finish."
MUST_SUCCEED = {"edit": "an edit was refused", "add_dependency": "the dependency was not added"}


class NothingChanged(UnusableReply):
    code = "no_change"

    def __init__(self, explanation: str) -> None:
        self.said = f" It said: {mask(explanation)[:1500]}" if explanation else ""
        super().__init__(f"The model changed nothing, so there is nothing to review.{self.said}")


@dataclass
class Conversation:
    """Subclasses may offer other tools, read replies in their own way, and act on a call before it is made."""

    ctx: RunContext
    name: str  # Unique in the job.
    activity: Activity
    brief: Callable[[], Prompt]
    start: Tree
    tier: Tier | None = None
    escalation: int = 0  # How many tiers to move up.
    streams: bool = False

    def __post_init__(self) -> None:
        self.turns: list[Turn] = []
        self.red_attempts: list[RedAttempt] = []  # What the quick checks saw fail.
        self.was_stopped = self._has_handed_over = False
        self._round = self.ctx.step_name(self.name, "")

    @cached_property
    def opening(self) -> Opening:
        return open_conversation(self.ctx, f"{self._round}brief", self.activity, self.brief, self.start, self.tier)

    @cached_property
    def tools(self) -> Sequence[Tool]:
        return working_tools(self.opening.has_shell)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.ctx, self.start, self.opening.is_local, self.opening.notes, self.opening.attachments)

    @cached_property
    def history(self) -> History:
        return History(replace(self.opening.prompt, tools=tuple(tool.spec for tool in self.tools)))

    def work(self) -> Draft:
        """Go on until the model hands over what it has changed. After a failed verification, call it again."""
        before = self.workspace.tree
        claims = self.converse()
        if self.workspace.tree == before:
            self._forget_if_useless()
            raise NothingChanged("" if self.was_stopped else claims["explanation"])
        return self.hand_over(before, claims)

    def hand_over(self, before: Tree, claims: Claims) -> Draft:
        self._has_handed_over = True
        return draft_of(self.ctx, self.activity, self.history.whole(), self.turns, before, self.workspace.tree, claims)

    def converse(self) -> Claims:
        before, progress = self.workspace.tree, Progress()
        try:
            while not progress.reason_to_stop:
                turn = self.read(self._ask())
                results = self._act(turn, before)
                progress.note(turn, results, self.workspace.tree)
                self._append(turn, results, progress.warning)
                if finished := next((result.data["finish"] for result in results if "finish" in result.data), None):
                    return dict(finished)
        except steering.StopRequested:
            self.was_stopped = True
            return {"explanation": "**Unfinished:** a person stopped the agent, and kept what it had."}
        if self.workspace.tree != before:
            return {"explanation": f"**Unfinished:** {progress.reason_to_stop}"}
        self._forget_if_useless()
        advice = "Nothing was changed. Try again, add detail to the request, or use a stronger model."
        problem = f"\nThe last problem: {progress.last_problem}" * bool(progress.useless_turns)
        raise UnusableReply(f"{progress.reason_to_stop} {advice}{problem}")

    def _forget_if_useless(self) -> None:
        """So that Try again asks anew. Once work has been handed over, the job goes on with that instead."""
        if not (self._has_handed_over or self.was_stopped):
            self.ctx.start_afresh(self.name)

    def read(self, reply: Reply) -> Turn:
        return read_turn(reply)

    def call(self, call: ToolCall, turn: Turn) -> Result:
        return call_tool(self.tools, call, self.workspace)

    def conclude(self, turn: Turn, has_changed: bool) -> Result:
        """For a reply that is only words. After an edit, that is how many models say that they are done."""
        if has_changed and turn.words:
            return Result((), data={"finish": {"explanation": turn.words}})
        return Result.error(NO_CALL)

    def after(self, results: Sequence[Result]) -> Result | None:
        """What the model is told unasked, after a turn."""
        has_changed = any(result.tree is not None for result in results)
        if not (has_changed and self.opening.has_shell) or any("finish" in result.data for result in results):
            return None
        checked = self._step(f"{len(self.turns) - 1}.checks", lambda: after_an_edit(self.workspace))
        self.red_attempts.append(RedAttempt(self.workspace.tree, [Failure(**row) for row in checked.data["failures"]]))
        return checked

    def tell(self, name: str, message: Callable[[], Result]) -> Result:
        result = self._step(name, message)
        self.history.add(Message("user", result.parts))
        return result

    def _step(self, name: str, action: Callable[[], Result]) -> Result:
        work = self.workspace
        work.step = f"{self._round}{name}"

        def act_unless_stopped() -> Result:
            steering.require_not_stopped(self.ctx.job)
            result = action()
            parts, notes = all_with_logs_trimmed(result.parts, work.notes | result.notes)
            return replace(result, parts=parts, notes=result.notes | notes)

        result = once(self.ctx, work.step, act_unless_stopped)
        work.notes |= result.notes
        work.syntax_refusals += "is_syntax_error" in result.data
        if result.tree is not None:
            work.tree, work.syntax_refusals = result.tree, 0
        return result

    def _ask(self) -> Reply:
        ctx, number, history = self.ctx, len(self.turns), self.history
        step = f"{self._round}{number}"
        if is_new := not ctx.run.replies.filter(step=step).exists():
            steering.require_not_stopped(ctx.job)
            pause_if_long(ctx)
        written = steering.messages_before(ctx.job, step, takes_new=is_new)
        parts, notes = all_with_logs_trimmed(written, self.workspace.notes)
        self.workspace.notes |= notes
        history.add(Message("user", parts))
        if number and self.streams:
            ctx.job.restart_stream()
        while True:
            if cut := ctx.run.pins.get(f"{step} compacted"):
                history.compacted, history.unsigned = cut, len(history.messages)
                self.workspace.notes[COMPACTED] = history.left_out()
            try:
                options = {"tier": self.tier, "escalate": self.escalation, "stream": self.streams}
                return ctx.ask(self.name, number, self.activity, history.prompt(), tree=self.start, **options)
            except TooLarge:
                if (cut := history.next_cut()) is None:
                    raise
                ctx.pin(f"{step} compacted", cut)
                ctx.job.report("Set the older results aside, because the model's context is nearly full")

    def _act(self, turn: Turn, before: Tree) -> list[Result]:
        """One result for each call. `finish` goes last, so that no call is left undone."""
        number, tree = len(self.turns), self.workspace.tree
        self.turns.append(turn)
        if not turn.calls:
            return [self._step(f"{number}.0", lambda: self._without_calls(turn, tree != before))]
        results: dict[int, Result] = {}
        for index, call in sorted(enumerate(turn.calls), key=lambda row: row[1].name == "finish"):
            made = [(turn.calls[at], result) for at, result in results.items()]
            results[index] = self._step(f"{number}.{index}", partial(self._make, turn, call, made))
        ordered = [results[index] for index in range(len(turn.calls))]
        if more := self.after(ordered):
            ordered[-1] = replace(ordered[-1], parts=ordered[-1].parts + more.parts)
        return ordered

    def _without_calls(self, turn: Turn, has_changed: bool) -> Result:
        return self._reported(Result.error(mask(turn.problem)) if turn.problem else self.conclude(turn, has_changed))

    def _make(self, turn: Turn, call: ToolCall, made: Sequence[tuple[ToolCall, Result]]) -> Result:
        if turn.words and not made:
            self.ctx.job.report("The agent says", style=JobEvent.Style.QUOTE, detail=turn.words[:2000])
        if call.name == "finish":
            if refused := [one.name for one, result in made if result.is_error and one.name in MUST_SUCCEED]:
                return Result.error(f"Not handed over, because {MUST_SUCCEED[refused[0]]}.")
            is_answered = any(part.source == "answers" for _, result in made for part in result.parts)
            if is_answered or steering.has_unread(self.ctx.job):
                return Result.saying("Not handed over yet, because a person has written to you.")
        return self._reported(self.call(call, turn))

    def _reported(self, result: Result) -> Result:
        if result.is_error:
            self.ctx.job.report(f"Told the model: {result.parts[0].text.splitlines()[0][:300]}")
        return result

    def _append(self, turn: Turn, results: Sequence[Result], warning: str) -> None:
        if turn.has_calls_in_history:
            answers = [
                Message("tool", one.parts, tool=call.name) for call, one in zip(turn.calls, results, strict=True)
            ]
        else:
            answers = [
                Message("user", tuple(part for one in results if "finish" not in one.data for part in one.parts))
            ]
        if warning:
            answers[-1] = replace(answers[-1], parts=(*answers[-1].parts, Part(warning, "refusal")))
        self.history.add(turn.as_message(), *answers)
