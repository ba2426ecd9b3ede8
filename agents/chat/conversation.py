"""The agent loop, for one chat message. Words alone are an answer, and a question gets only tools that read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agents.chat.drafts import DraftContext
from agents.chat.replies import is_plainly_an_edit, words_before_json
from agents.gateway.calls import Reply
from agents.gateway.classifier import is_plainly_a_question
from agents.gateway.tool_calls import ToolCall
from agents.loop.conversation import Conversation
from agents.loop.edits import apply_to_tree
from agents.loop.journal import Result
from agents.loop.replies import Turn, read_turn
from agents.loop.tools import READING_TOOLS, Tool, call_tool, working_tools
from gitops.edits import EditRefused, parse_reply


@dataclass
class ChatConversation(Conversation):
    @cached_property
    def tools(self) -> Sequence[Tool]:
        only_reads = is_plainly_a_question(self.ctx.request)
        return READING_TOOLS if only_reads else working_tools(self.opening.has_shell)

    def _applies(self, reply: Reply) -> bool:
        work = self.workspace
        try:
            return apply_to_tree(self.ctx, work.tree, parse_reply(reply.text), work.is_hidden) != work.tree
        except EditRefused:
            return False

    def read(self, reply: Reply) -> Turn:
        """A diff that does not apply may be only an illustration, and an answer that was cut off is still one."""
        turn, is_answer = read_turn(reply), not (reply.calls or is_plainly_an_edit(reply.text))
        if turn.problem and is_answer and words_before_json(reply.text) == reply.text:
            return Turn(reply, reply.text)
        if turn.is_diff and is_answer and len(turn.calls) > 1 and not self._applies(reply):
            return Turn(reply, reply.text)
        return turn

    def call(self, call: ToolCall, turn: Turn) -> Result:
        return call_tool(working_tools(False) if turn.is_diff else self.tools, call, self.workspace)

    def after(self, results: Sequence[Result]) -> Result | None:
        """A stored test run is the whole team's to read, so none is made of a draft."""
        return None if isinstance(self.ctx, DraftContext) else super().after(results)

    def conclude(self, turn: Turn, has_changed: bool) -> Result:
        if not turn.words:
            return Result.error("That reply is empty. Answer the message.")
        return Result((), data={"finish": {"explanation": turn.words}})

    def answer(self, explanation: str) -> str:
        """What the person reads, once the model has finished."""
        turn = self.turns[-1]
        lead = words_before_json(turn.reply.text) if turn.is_diff else turn.words
        is_only_edits = turn.is_diff and lead == turn.reply.text
        return "\n\n".join(dict.fromkeys(filter(None, ("" if is_only_edits else lead, explanation))))
