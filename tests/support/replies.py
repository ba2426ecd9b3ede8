"""Replies for the scripted model, and the API calls that most tests of the flow make."""

from tests.support.remotes import BUG, FIX

ANALYZE, IMPLEMENT, APPROVE, CREATE_PR = (
    f"/api/ai/dev-agent/{verb}" for verb in ("analyze", "implement", "approve", "create-pr")
)


def modify(path, *pairs):
    return {"path": path, "action": "MODIFY", "hunks": [{"oldContent": old, "newContent": new} for old, new in pairs]}


def create(path, content):
    return {"path": path, "action": "CREATE", "content": content}


def diff(*files, **more):
    return {"files": files, "explanation": "Fifty ships free.", "validation_steps": ["Order fifty."], **more}


def analysis(*titles, complexity="simple"):
    subtasks = [
        {"title": title, "description": f"Do {title}.", "layer": "service", "suggested_files": [], "order": order}
        for order, title in enumerate(titles, 1)
    ]
    found = {"complexity": complexity, "estimated_hours": 2, "affected_layers": ["service"]}
    return {"analysis": found, "subtasks": subtasks}


FIX_SHIPPING = modify("shop/shipping.py", (BUG, FIX))
THE_FIX = diff(FIX_SHIPPING)


def calls(*pairs):
    """Sent natively where the request offers tools, and otherwise as text."""
    return {"tool_calls": [{"name": name, "arguments": arguments} for name, arguments in pairs]}


def run(command, **more):
    return "run", {"command": command, **more}


def edit_files(*files):
    return "edit", {"files": list(files)}


def done(explanation="Fifty ships free.", **claims):
    return "finish", {"explanation": explanation, **claims}


def last_results(call):
    """What the request says after the model's last reply."""
    return call.prompt.rpartition("== assistant ==")[2].partition("\n\n== ")[2]
