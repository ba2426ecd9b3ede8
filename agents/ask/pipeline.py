"""From a question to an answer whose citations have been checked."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from agents.ask.citations import Citation, Span, check_citations
from agents.ask.expansion import expand
from agents.ask.questions import Mode, Question, QuestionContext
from agents.ask.replies import without_thinking
from agents.ask.reranking import rerank, with_first
from agents.ask.sources import FILES_SEARCHED, best_excerpts, excerpt_parts, is_within, open_file_excerpts
from agents.context.commits import commit_heading, commit_part
from agents.gateway.activities import Activity
from agents.gateway.billing.spending import spent_on_run
from agents.gateway.calls import ask, discard, run_for
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt
from gitops.mirrors.mirror import Commit, Mirror
from gitops.models import Repository
from indexing.languages.tokens import count_tokens
from indexing.search.services import Excerpt, FileResult, search, search_commits
from indexing.store.services import index_of
from quad.jobs.running import RunningJob
from quad.security.masking import mask

EXCERPTS_SENT = 10
# The model judges by a few lines of each, so it may pass over what search rightly put first.
KEPT_DESPITE_RERANKING = 3
COMMITS_SENT = 3
OPEN_FILE_TOKENS = 2_000


def answer_question(job: RunningJob, repository: Repository, question: Question) -> dict[str, Any]:
    """The repository must be searchable."""
    inquiry = _begin(job, repository, question)
    expansion = expand(inquiry)
    found = search(repository, expansion.query, limit=max(question.limit, FILES_SEARCHED), tree=inquiry.tree)
    commits = search_commits(repository, expansion.query, COMMITS_SENT) if question.mode == Mode.KEYWORDS else []
    excerpts = best_excerpts(inquiry, found.files)
    preferred = rerank(inquiry, excerpts, expansion.query) if question.rerank else []
    files = with_first(found.files, preferred)

    opened = open_file_excerpts(inquiry, expansion.query, OPEN_FILE_TOKENS)
    if question.path and not opened:
        inquiry.warn(f"{question.path} was not sent: it is empty, binary or too large, or a path rule keeps it back.")
    chosen = dict.fromkeys([*preferred, *excerpts[:KEPT_DESPITE_RERANKING]]) if preferred else excerpts
    others = [excerpt for excerpt in chosen if not is_within(excerpt, opened)]
    answer, citations = _answer(inquiry, [*opened, *others[:EXCERPTS_SENT]], commits, files)

    return {
        **asdict(replace(found, files=files[: question.limit], commit=inquiry.run.pins["commit"])),
        "answer": answer,
        "citations": [asdict(citation) for citation in citations],
        "commits": [{"sha": commit.sha, "subject": commit.subject} for commit in commits],
        "searched_for": {"code": expansion.code, "question": expansion.restated, "keywords": expansion.keywords},
        "warnings": inquiry.warnings,
        **spent_on_run(inquiry.run).as_data(),
    }


def _begin(job: RunningJob, repository: Repository, question: Question) -> QuestionContext:
    """The commit is pinned, so that a job which resumes after a push links the lines that its answer meant."""
    run = run_for(job, repository=repository)
    if "commit" not in run.pins:
        with job.writing():
            run.pins["commit"] = index_of(repository).commit
            run.save(update_fields=["pins"])
    return QuestionContext(job, run, repository, Mirror(repository).tree(run.pins["commit"]), question)


def _answer(
    inquiry: QuestionContext, excerpts: Sequence[Excerpt], commits: Sequence[Commit], files: Sequence[FileResult]
) -> tuple[str, list[Citation]]:
    if not excerpts and not commits:
        reason = "The path rules keep back all the code that matches" if files else "No code matches"
        inquiry.warn(f"{reason}, so no answer was asked for. Try other words, or the name of a function or a file.")
        return "", []
    sources = [*excerpt_parts(inquiry, excerpts), *(commit_part(inquiry.repository, commit) for commit in commits)]
    whole_files = inquiry.tree.read_many(file.path for file in files[:10])
    prompt = Prompt.of(
        [Part(render_prompt("answer"), "instructions", is_stable=True)],
        [*sources, Part(f"# Question\n{inquiry.question.text}", "question")],
        baseline_tokens=sum(count_tokens(source.decode(errors="replace")) for _, source in whole_files),
    )
    reply = ask(inquiry.job, inquiry.run, "answer", Activity.ANSWER, prompt, stream=True, cache=True)
    answer = mask(without_thinking(reply.text))
    if not answer:
        discard(reply)
        inquiry.warn("The model gave no answer. Ask again, or read the files that search found.")
    elif reply.is_cut_off:
        inquiry.warn("The answer was cut off at the length limit. Ask a narrower question for the rest.")

    # The gateway may have left parts out, so its record is what counts, and not the prompt.
    sent = reply.operation.transcript.parts
    spans = [Span(part["path"], part["start_line"], part["end_line"]) for part in sent if part["source"] == "code"]
    messages = [part["text"] for part in sent if part["source"] == "commit"]
    shas = [commit.sha for commit in commits if any(text.startswith(commit_heading(commit.sha)) for text in messages)]
    return answer, check_citations(answer, spans, shas)
