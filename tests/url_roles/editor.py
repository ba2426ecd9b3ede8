from agents.editor.drafts import draft_on
from quad.models import Role

LEAST_ROLE = {
    Role.DEVELOPER: """
        agents:editor agents:install_editor agents:edit_change agents:editor_job
        agents:draft agents:draft_folder agents:draft_file agents:draft_paths agents:draft_search agents:draft_symbols
        agents:draft_definitions agents:draft_branches agents:draft_write agents:draft_create agents:draft_rename
        agents:draft_delete agents:draft_discard agents:draft_update agents:draft_commit agents:draft_revise
        agents:draft_pull_request agents:draft_create_branch agents:draft_delete_branch agents:draft_run
    """
}


def more_things(*, repository, member, **_):
    return {"draft_id": draft_on(member, repository).pk}
