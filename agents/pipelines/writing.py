"""The conversation in which a model writes code: it may look around, then its edits are applied or sent back."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from django.conf import settings

from agents.gateway.activities import Activity
from agents.gateway.calls import Reply
from agents.gateway.prompt import Part, Prompt
from agents.gating.outputs import trail_of
from agents.pipelines.applying import apply_to_tree
from agents.pipelines.looking import Look, look_around, read_looks
from agents.pipelines.work import Draft, Work
from agents.prompts import render_prompt
from agents.search.sources import commit_part
from gitops.edits import EditRefused, NoEditFound, StructuredDiff, find_json_object, parse_reply
from gitops.mirror import Commit, Mirror
from gitops.models import Repository
from gitops.trees import Tree
from quad.errors import UnusableReply
from quad.masking import mask
from quad.text import counted
from quality.suites.services import describe_suites
from quality.validation.checks import validate_change

MOST_REFUSALS = 3
LONGEST_ECHO = 12_000
SUBJECTS_SHOWN = 5
COMMITS_CONSIDERED = 15


class NothingChanged(UnusableReply):
    code = "no_change"


def _touches_restricted_files(repository: Repository, commit: Commit) -> bool:
    rules = repository.path_rules
    return any(rules.never_send(path) or rules.local_only(path) for path in commit_part(repository, commit).paths)


def recent_subjects(work: Work) -> list[str]:
    commits = Mirror(work.repository).log(work.base.commit, COMMITS_CONSIDERED)
    unrestricted = (commit for commit in commits if not _touches_restricted_files(work.repository, commit))
    return [mask(commit.subject)[:100] for commit in islice(unrestricted, SUBJECTS_SHOWN)]


def coding_instructions(work: Work) -> str:
    """The system prompt of every conversation that `write_code` holds."""
    subjects = recent_subjects(work)
    return render_prompt("implement", subjects=subjects, suites=describe_suites(work.repository, work.base.tree()))


def _understand(reply: Reply) -> StructuredDiff | list[Look]:
    if reply.is_cut_off:
        raise EditRefused("The reply was cut off at the length limit. Use smaller hunks, and no repeated text.")
    try:
        diff = parse_reply(reply.text)
    except NoEditFound as no_edit:
        try:
            return read_looks(find_json_object(reply.text, "look")["look"])
        except NoEditFound:
            raise no_edit from None
    return read_looks(diff.extras["look"]) if diff.extras.get("look") and not diff.files else diff


def _require_valid_syntax(before: Tree, after: Tree) -> None:
    if errors := [finding for finding in validate_change(before, after) if finding.is_syntax_error]:
        listed = "\n".join(f"{error.path}, line {error.line} of the result: {error.message}" for error in errors[:5])
        raise EditRefused(f"The edits would cause a syntax error.\n{listed}", {error.path for error in errors})


def _allow_look(work: Work, name: str, count: int) -> None:
    limit = settings.MAX_LOOK_AROUND_STEPS
    if count > limit and (count - 1) % max(limit, 1) == 0:
        question = f"The model has looked around {count - 1} times (QUAD_MAX_LOOK_AROUND_STEPS) and asks for more."
        work.job.ask(f"{work.ticket}:{name}:looks:{count}", question)


def write_code(
    work: Work,
    name: str,
    activity: Activity,
    prompt: Prompt,
    tree: Tree,
    *,
    screen: Callable[[Prompt, Reply], None] | None = None,
    **options: Any,
) -> Draft:
    """Have the model edit the tree. `name` must be unique in the job; `options` go to the gateway.

    `screen` sees each reply first, and may hold the job or refuse the reply.
    """
    looks_taken, refusals = 0, 0
    while True:
        reply = work.ask(name, looks_taken + refusals, activity, prompt, **options)
        echo = Part(mask(reply.text)[:LONGEST_ECHO] or "(nothing)", "history", derived_from=prompt.paths)
        try:
            if screen:
                screen(prompt, reply)
            meaning = _understand(reply)
            if isinstance(meaning, list):
                looks_taken += 1
                _allow_look(work, name, looks_taken)
                prompt = prompt.continued(echo, *look_around(work, tree, meaning))
                continue
            draft = apply_to_tree(work, tree, meaning)
            if refusals + 1 < MOST_REFUSALS:  # The last try goes to review with its finding, since parsers can err.
                _require_valid_syntax(tree, draft.tree)
        except EditRefused as refusal:
            refusals, reason = refusals + 1, mask(str(refusal))
            if refusals == MOST_REFUSALS:
                advice = "Nothing was changed. Try again, add detail to the request, or use a stronger model."
                failure = f"The model gave no usable edit in {refusals} tries. {advice}\nThe last problem: {reason}"
                work.start_afresh(name)
                raise UnusableReply(failure) from refusal
            work.job.report(f"Refused the reply, and told the model why: {reason.splitlines()[0]}")
            feedback = Part(render_prompt("refused", reason=reason), "refusal", derived_from=refusal.paths)
            prompt = prompt.continued(echo, feedback)
            continue
        if draft.tree == tree:
            said = f" It said: {mask(draft.explanation)[:1500]}" if draft.explanation else ""
            work.start_afresh(name)
            raise NothingChanged(f"The model's reply changes nothing, so there is nothing to review.{said}")
        count = len(tree.differences(draft.tree, find_renames=True))
        work.job.report(f"Applied the edits to {counted(count, 'file')}")
        trail = trail_of(work, activity, prompt, reply, tree, draft)
        return replace(draft, seen=frozenset(prompt.paths), is_recorded=reply.is_recorded, trail=trail)
