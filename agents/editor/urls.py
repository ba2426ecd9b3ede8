from django.urls import path

from agents.editor import endpoints, proposals, views

urlpatterns = [
    path("code/<str:repository>/editor", views.editor, name="editor"),
    path("code/<str:repository>/editor/install", views.install, name="install_editor"),
    path("changes/<uuid:change_id>/edit", views.edit_change, name="edit_change"),
    path("jobs/<uuid:job_id>/edit", views.edit_work, name="edit_work"),
    path("editor/jobs/<uuid:job_id>", endpoints.job, name="editor_job"),
    path("drafts/<uuid:draft_id>", endpoints.state, name="draft"),
    path("drafts/<uuid:draft_id>/folder", endpoints.folder, name="draft_folder"),
    path("drafts/<uuid:draft_id>/file", endpoints.file, name="draft_file"),
    path("drafts/<uuid:draft_id>/paths", endpoints.paths, name="draft_paths"),
    path("drafts/<uuid:draft_id>/search", endpoints.search, name="draft_search"),
    path("drafts/<uuid:draft_id>/symbols", endpoints.symbols, name="draft_symbols"),
    path("drafts/<uuid:draft_id>/definitions", endpoints.definitions, name="draft_definitions"),
    path("drafts/<uuid:draft_id>/branches", endpoints.branches, name="draft_branches"),
    path("drafts/<uuid:draft_id>/write", endpoints.write, name="draft_write"),
    path("drafts/<uuid:draft_id>/create", endpoints.create, name="draft_create"),
    path("drafts/<uuid:draft_id>/rename", endpoints.rename, name="draft_rename"),
    path("drafts/<uuid:draft_id>/delete", endpoints.delete, name="draft_delete"),
    path("drafts/<uuid:draft_id>/discard", endpoints.discard, name="draft_discard"),
    path("drafts/<uuid:draft_id>/update", endpoints.update, name="draft_update"),
    path("drafts/<uuid:draft_id>/commit", endpoints.commit, name="draft_commit"),
    path("drafts/<uuid:draft_id>/revise", endpoints.revise, name="draft_revise"),
    path("drafts/<uuid:draft_id>/pull-request", endpoints.pull_request, name="draft_pull_request"),
    path("drafts/<uuid:draft_id>/create-branch", endpoints.create_branch, name="draft_create_branch"),
    path("drafts/<uuid:draft_id>/delete-branch", endpoints.delete_branch, name="draft_delete_branch"),
    path("drafts/<uuid:draft_id>/run", endpoints.run, name="draft_run"),
    path("drafts/<uuid:draft_id>/proposals/<uuid:proposal_id>/diff", proposals.diff, name="proposal_diff"),
    path("drafts/<uuid:draft_id>/proposals/<uuid:proposal_id>/accept", proposals.accept, name="accept_proposal"),
    path("drafts/<uuid:draft_id>/proposals/<uuid:proposal_id>/reject", proposals.reject, name="reject_proposal"),
]
