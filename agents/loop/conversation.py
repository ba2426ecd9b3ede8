"""The conversation in which a model writes code: it may call tools, then its edits are applied or sent back."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count, islice
from typing import Any

from django.conf import settings

from agents.context.commits import commit_part
from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.prompt import Prompt
from agents.loop.edits import apply_to_tree
from agents.loop.outputs import trail_of
from agents.loop.tools import ToolRequest, read_tool_requests, run_tools
from agents.prompts import render_prompt
from agents.runs.context import RunContext
from agents.runs.retries import CUT_OFF, ToolResults, Turn, converse
from gitops.edits import EditRefused, NoEditFound, StructuredDiff, find_json_object, parse_reply
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Commit, Mirror
from gitops.models import Repository
from quad.core.errors import UnusableReply
from quad.core.text import counted
from quad.security.masking import mask
from quality.review.drafts import Draft
from quality.suites.services import describe_suites
from quality.validation.checks import validate_change

SUBJECTS_SHOWN = 5
COMMITS_CONSIDERED = 15


class NothingChanged(UnusableReply):
    code = "no_change"


def _touches_restricted_files(repository: Repository, commit: Commit) -> bool:
    rules = repository.path_rules
    return any(rules.never_send(path) or rules.local_only(path) for path in commit_part(repository, commit).paths)


def recent_subjects(ctx: RunContext) -> list[str]:
    commits = Mirror(ctx.repository).log(ctx.base.commit, COMMITS_CONSIDERED)
    unrestricted = (commit for commit in commits if not _touches_restricted_files(ctx.repository, commit))
    return [mask(commit.subject)[:100] for commit in islice(unrestricted, SUBJECTS_SHOWN)]


def coding_instructions(ctx: RunContext) -> str:
    """The system prompt of every conversation that `write_code` holds."""
    subjects = recent_subjects(ctx)
    return render_prompt("implement", subjects=subjects, suites=describe_suites(ctx.repository, ctx.base.tree()))


def _understand(reply: Reply) -> StructuredDiff | list[ToolRequest]:
    if reply.is_cut_off:
        raise EditRefused(CUT_OFF)
    try:
        diff = parse_reply(reply.text)
    except NoEditFound as no_edit:
        try:
            return read_tool_requests(find_json_object(reply.text, "look")["look"])
        except NoEditFound:
            raise no_edit from None
    return read_tool_requests(diff.extras["look"]) if diff.extras.get("look") and not diff.files else diff


def _require_valid_syntax(before: Tree, after: Tree) -> None:
    if errors := [finding for finding in validate_change(before, after) if finding.is_syntax_error]:
        listed = "\n".join(f"{error.path}, line {error.line} of the result: {error.message}" for error in errors[:5])
        raise EditRefused(f"The edits would cause a syntax error.\n{listed}", {error.path for error in errors})


def _allow_tool_round(ctx: RunContext, name: str, count: int) -> None:
    limit = settings.MAX_LOOK_AROUND_STEPS
    if count > limit and (count - 1) % max(limit, 1) == 0:
        question = f"The model has looked around {count - 1} times (QUAD_MAX_LOOK_AROUND_STEPS) and asks for more."
        ctx.job.ask(f"{ctx.ticket}:{name}:looks:{count}", question)


def write_code(
    ctx: RunContext,
    name: str,
    activity: Activity,
    prompt: Prompt,
    tree: Tree,
    *,
    screen: Callable[[Prompt, Reply], None] | None = None,
    **options: Any,
) -> Draft:
    """Have the model edit the tree. `name` must be unique in the job; `options` go to the gateway.

    `screen` sees each reply first, and may pause the job or refuse the reply.
    """
    tool_rounds = count(1)

    def read(turn: Turn) -> tuple[Draft, Turn] | ToolResults:
        if screen:
            screen(turn.prompt, turn.reply)
        parsed = _understand(turn.reply)
        if isinstance(parsed, list):
            _allow_tool_round(ctx, name, next(tool_rounds))
            return ToolResults(list(run_tools(ctx, tree, parsed)))
        draft = apply_to_tree(ctx, tree, parsed)
        if not turn.is_last_attempt:  # The last goes to review with its finding, since parsers can err.
            _require_valid_syntax(tree, draft.tree)
        return draft, turn

    draft, turn = converse(ctx, name, activity, prompt, read, wanted="edit", tree=tree, **options)
    if draft.tree == tree:
        said = f" It said: {mask(draft.explanation)[:1500]}" if draft.explanation else ""
        ctx.start_afresh(name)
        raise NothingChanged(f"The model's reply changes nothing, so there is nothing to review.{said}")
    ctx.job.report(f"Applied the edits to {counted(len(tree.differences(draft.tree, find_renames=True)), 'file')}")
    trail = trail_of(ctx, activity, turn.prompt, turn.reply, tree, draft)
    return replace(draft, seen=frozenset(turn.prompt.paths), is_recorded=turn.reply.is_recorded, trail=trail)
