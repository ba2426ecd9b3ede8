from agents.editor import monaco
from gitops.drafts.services import draft_on, draft_on_change, write_text
from quad.models import Role
from tests.support.scene import on_the_open_change

MIN_ROLE = {
    Role.DEVELOPER: """
        agents:editor agents:install_editor agents:edit_change agents:editor_job
        agents:draft agents:draft_folder agents:draft_file agents:draft_paths agents:draft_search agents:draft_symbols
        agents:draft_definitions agents:draft_branches agents:draft_write agents:draft_create agents:draft_rename
        agents:draft_delete agents:draft_discard agents:draft_update agents:draft_commit agents:draft_revise
        agents:draft_pull_request agents:draft_create_branch agents:draft_delete_branch agents:draft_run
        agents:draft_chat_start agents:draft_chat_panel agents:draft_chat_files
        agents:proposal_diff agents:accept_proposal agents:reject_proposal
    """
}


def on_a_proposal(draft):
    proposal = draft.proposals.create(title="Add the news")
    proposal.files.create(path="NEWS.md", mode="100644", content=b"Fifty counts.\n")
    return {"draft_id": draft.pk, "proposal_id": proposal.pk}


def more_things(*, repository, member, **_):
    return on_a_proposal(draft_on(member, repository))


def edited(draft):
    write_text(draft, "notes.txt", "Fifty counts.\n", version=None)
    return draft


def on_own_draft(**fields):
    return lambda scene: {"draft_id": edited(draft_on(scene.member, scene.repository)).pk, **fields}


REQUESTS = {
    **{name: on_own_draft() for name in MIN_ROLE[Role.DEVELOPER].split() if name.startswith("agents:draft")},
    **dict.fromkeys(
        ("agents:proposal_diff", "agents:accept_proposal", "agents:reject_proposal"),
        lambda scene: on_a_proposal(draft_on(scene.member, scene.repository)),
    ),
    "agents:draft_chat_start": on_own_draft(message="What have I changed?"),
    "agents:install_editor": {"version": monaco.VERSION},
    "agents:edit_change": on_the_open_change(),
    "agents:draft_file": on_own_draft(path="shop/tax.py"),
    "agents:draft_search": on_own_draft(q="RATE"),
    "agents:draft_symbols": on_own_draft(path="shop/tax.py"),
    "agents:draft_definitions": on_own_draft(path="shop/tax.py", name="RATE"),
    "agents:draft_write": on_own_draft(path="shop/tax.py", text="RATE = 0.25\n"),
    "agents:draft_create": on_own_draft(path="shop/vat.py"),
    "agents:draft_rename": on_own_draft(path="shop/tax.py", new_path="shop/vat.py"),
    "agents:draft_delete": on_own_draft(path="shop/tax.py"),
    "agents:draft_discard": on_own_draft(path="notes.txt"),
    "agents:draft_commit": on_own_draft(message="Add notes", new_branch="notes"),
    "agents:draft_revise": lambda scene: {"draft_id": edited(draft_on_change(scene.member, scene.open_change)).pk},
    "agents:draft_create_branch": on_own_draft(name="notes"),
    "agents:draft_delete_branch": on_own_draft(name="notes", head="0" * 40),
    "agents:draft_run": on_own_draft(command="true"),
}
