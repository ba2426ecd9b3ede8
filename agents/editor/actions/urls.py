from django.urls import path

from agents.editor.actions import views

urlpatterns = [
    path("code/<str:repository>/settings/actions", views.action_settings, name="action_settings"),
    path("drafts/<uuid:draft_id>/actions", views.overview, name="draft_actions"),
    path("drafts/<uuid:draft_id>/actions/start", views.start, name="start_action"),
    path("drafts/<uuid:draft_id>/actions/finish", views.finish, name="finish_action"),
    path("drafts/<uuid:draft_id>/actions/complete", views.complete, name="complete"),
    path("drafts/<uuid:draft_id>/actions/commit-message", views.commit_message, name="write_commit_message"),
]
