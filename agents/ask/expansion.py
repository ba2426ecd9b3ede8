"""HyDE: a model guesses how the code would put it, and the index is searched with that guess."""

from dataclasses import dataclass, field

from agents.ask.questions import Mode, QuestionContext
from agents.ask.replies import read_code, read_keywords
from agents.ask.sources import excerpt_parts, open_file_excerpts
from agents.context.summaries import project_overview
from agents.gateway.activities import Activity
from agents.gateway.prompt import Part, Prompt
from agents.prompts import render_prompt

OPEN_FILE_TOKENS = 800
FALLBACK = "The question was searched for as it was typed."


@dataclass(frozen=True)
class Expansion:
    query: str
    code: str = ""
    restated: str = ""
    keywords: list[list[str]] = field(default_factory=list)


def expand(inquiry: QuestionContext) -> Expansion:
    """The person's own words stay in the query, so that a poor guess cannot lose what plain search would match."""
    question = inquiry.question
    system = [
        Part(render_prompt(question.mode), "instructions", is_stable=True),
        Part(project_overview(inquiry.repository), "map", is_stable=True, is_optional=True),
    ]
    opened = excerpt_parts(inquiry, open_file_excerpts(inquiry, question.text, OPEN_FILE_TOKENS))
    prompt = Prompt.of(system, [*opened, question.as_brief_part()])

    if question.mode == Mode.CODE:
        if code := inquiry.side_call(Activity.HYDE_CODE, prompt, read_code, FALLBACK):
            return Expansion(f"{question.text}\n{code}", code=code)
    elif keywords := inquiry.side_call(Activity.HYDE_KEYWORDS, prompt, read_keywords, FALLBACK):
        # The index weighs the first line most.
        title = ", ".join([keywords.restated, *(forms[0] for forms in keywords.groups)])
        variants = ", ".join(variant for forms in keywords.groups for variant in forms[1:])
        return Expansion(f"{title}\n{variants}\n{question.text}", restated=keywords.restated, keywords=keywords.groups)
    return Expansion(question.text)
