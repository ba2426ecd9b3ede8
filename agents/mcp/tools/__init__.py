"""The tools. Each calls the service that the pages and the API call. None approves, merges or gives a consent."""

from agents.mcp.tools import changes, code, jobs, tickets

TOOLS = {
    tool.name: tool
    for tool in (
        code.list_repositories,
        code.search_code,
        code.get_code_map,
        code.get_lessons,
        tickets.list_tickets,
        tickets.get_ticket,
        tickets.create_ticket,
        tickets.update_ticket,
        tickets.comment_on_ticket,
        changes.verify_patch,
        changes.get_change,
        jobs.implement_ticket,
        jobs.get_job,
        jobs.answer_question,
        jobs.cancel_job,
    )
}
