"""Searches a branch's history for commits that can be replayed."""

from collections import Counter
from collections.abc import Sequence

from django.conf import settings

from agents.context.parts import masked_diff
from agents.gateway.models import ProviderModel, Run
from agents.replay.judging import Judge, Unusable
from agents.replay.models import Replay, Task
from agents.replay.task_texts import reworded, text_of
from agents.runs.context import RunContext
from gitops.changes.services import Base, files_between
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quad.core.errors import InvalidInput, TooLarge, UnusableReply
from quad.core.text import counted, storable, storable_json
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from quality.sandbox.processes import shorten

LOOKED_AT_PER_COMMIT, LEAST_LOOKED_AT = 15, 60
MAX_UNTESTABLE_IN_A_ROW = 3  # Older commits will fare no better, and each try may take minutes.
MAX_DIFF_LENGTH = 100_000
UNTESTABLE = "cannot be tested"


def past_base(repository: Repository, commit: str) -> Base:
    return Base(repository, repository.branch, commit, is_past=True)


def diff_between(before: Tree, after: Tree, repository: Repository) -> str:
    files = (file for file in files_between(before, after) if not repository.path_rules.never_send(file.path))
    return storable(shorten("\n".join(map(masked_diff, files)), MAX_DIFF_LENGTH))


def resolved(repository: Repository, names: Sequence[str]) -> list[str]:
    mirror, commits = Mirror(repository), []
    for name in map(storable, names):
        if not (commit := mirror.find_commit(name)) or not mirror.is_on_a_branch(commit):
            raise InvalidInput(f"No branch of {repository.name} has a commit {name}.")
        commits.append(commit)
    return list(dict.fromkeys(commits))


def _history(replay: Replay) -> list[tuple[str, str, str]]:
    """Each commit with its first parent and its subject, newest first. A merge stands for all that it brings."""
    most = max(LEAST_LOOKED_AT, LOOKED_AT_PER_COMMIT * replay.wanted)
    latest = ["--first-parent", f"--max-count={most}", replay.repository.head_commit]
    span = ["--no-walk", *replay.named_commits] if replay.named_commits else latest
    listed = Mirror(replay.repository).git("log", "-z", "--format=%H%n%P%n%s", *span, "--").stdout
    rows = (storable(row.decode(errors="replace")).split("\n", 2) for row in listed.split(b"\0")[:-1])
    return [(commit, parents.partition(" ")[0], subject) for commit, parents, subject in rows]


def _require_sendable(replay: Replay, paths: Sequence[str]) -> None:
    rules = replay.repository.path_rules
    is_hosted = ProviderModel.objects.filter(pk__in=replay.model_ids, provider__is_local=False).exists()
    if any(rules.never_send(path) or (is_hosted and rules.local_only(path)) for path in paths):
        raise Unusable("concerns files that these models may not see")


def _task(job: RunningJob, run: Run, replay: Replay, commit: str, parent: str) -> Task:
    repository, mirror = replay.repository, Mirror(replay.repository)
    if not parent:
        raise Unusable("has no parent")
    base, real = past_base(repository, parent), mirror.tree(commit)
    paths = [one.path for one in base.tree().differences(real)]
    if len(paths) > settings.MAX_CHANGE_FILES:
        raise Unusable(f"changes over {settings.MAX_CHANGE_FILES} files")
    _require_sendable(replay, paths)
    tests, given = Judge(job, base, real).find_tests(), text_of(repository, commit, parent)
    _require_sendable(replay, given.derived_from)
    try:
        text = reworded(RunContext(job, run, base, given.text), commit, real, given) if replay.rewords else given.text
    except (UnusableReply, TooLarge):
        raise Unusable("could not be reworded") from None
    return Task(
        replay=replay,
        commit=commit,
        parent=parent,
        text=storable(mask(text)),
        source=given.source,
        derived_from=[path for path in (*paths, *given.derived_from) if repository.path_rules.restricts(path)],
        diff=diff_between(base.tree(), real, repository),
        tests=storable_json(tests),
    )


def find_tasks(job: RunningJob, run: Run, replay: Replay) -> None:
    """Each finding is stored at once, so that a stopped search goes on where it was."""
    found, untestable = set(replay.tasks.values_list("commit", flat=True)), 0
    for commit, parent, subject in _history(replay):
        if len(found) >= replay.wanted or (untestable >= MAX_UNTESTABLE_IN_A_ROW and not replay.named_commits):
            break
        if commit in found or commit in replay.passed_over:
            continue
        try:
            task = _task(job, run, replay, commit, parent)
        except Unusable as reason:
            replay.passed_over[commit] = storable(mask(str(reason)))
            untestable += str(reason).startswith(UNTESTABLE)
            with job.writing():
                replay.save(update_fields=["passed_over"])
        else:
            task.subject, untestable = mask(subject), 0
            found.add(commit)
            with job.writing():
                task.save()
                job.report(f"Commit {len(found)} of {replay.wanted}: {task}")


def shortfall(replay: Replay) -> str:
    """Why there are fewer commits than were asked for, once the search is over."""
    found, reasons = replay.tasks.count(), Counter(replay.passed_over.values())
    if found >= replay.wanted:
        return ""
    start = f"Only {counted(found, 'commit')} of the {replay.wanted} asked for" if found else "No commit"
    if replay.named_commits:
        why = [f"{commit[:10]} {reason}." for commit, reason in replay.passed_over.items()]
    else:
        listed = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        why = [f"Each of the {reasons.total()} others that were looked at: {listed}."] * bool(reasons)
    return " ".join(
        [f"{start} can be replayed.", *why, "A usable commit has a test that fails before it and passes after."]
    )
