from django.urls import path

from quality.review import memory_views, views
from quality.review.pull_requests import views as pull_request_views

urlpatterns = [
    path("changes/<uuid:change_id>", views.review, name="review"),
    path("changes/<uuid:change_id>/approve", views.approve, name="approve"),
    path("changes/<uuid:change_id>/reject", views.reject, name="reject"),
    path("changes/<uuid:change_id>/reject/undo", views.undo_reject, name="undo_reject"),
    path("changes/<uuid:change_id>/pull-request", views.open_pull_request, name="open_pull_request"),
    path("changes/<uuid:change_id>/text", views.save_text, name="save_review_text"),
    path("changes/<uuid:change_id>/text/reset", views.reset_text, name="reset_review_text"),
    path("changes/<uuid:change_id>/viewed", views.viewed, name="mark_viewed"),
    path("changes/<uuid:change_id>/rebase", views.rebase, name="rebase"),
    path("changes/<uuid:change_id>/drop", views.drop, name="drop"),
    path("changes/<uuid:change_id>/comments", views.comment, name="comment"),
    path("changes/<uuid:change_id>/comments/<int:comment_id>/delete", views.delete_comment, name="delete_comment"),
    path("changes/<uuid:change_id>/comments/<int:comment_id>/resolve", views.resolve, name="resolve_comment"),
    path("pulls/<str:repository>/<int:number>/edit", pull_request_views.edit, name="edit_pull_request"),
    path("pulls/<str:repository>/<int:number>/test", pull_request_views.run_tests, name="test_pull_request"),
    path("pulls/<str:repository>/<int:number>/merge", pull_request_views.merge, name="merge_pull_request"),
    path("memory/decisions/<uuid:change_id>", memory_views.decisions, name="decisions_to_remember"),
    path("memory/decisions/<uuid:change_id>/propose", memory_views.remember_decisions, name="remember_decisions"),
    path("memory/log/<uuid:change_id>", memory_views.log_commit, name="log_commit"),
    path("memory/patterns/<int:lesson_id>", memory_views.pattern, name="pattern_to_remember"),
    path("memory/patterns/<int:lesson_id>/propose", memory_views.remember_pattern, name="remember_pattern"),
]
