from django.urls import path

from agents.review import views

urlpatterns = [
    path("changes/<uuid:change_id>", views.review, name="review"),
    path("changes/<uuid:change_id>/approve", views.approve, name="approve"),
    path("changes/<uuid:change_id>/reject", views.reject, name="reject"),
    path("changes/<uuid:change_id>/revise", views.revise, name="revise"),
    path("changes/<uuid:change_id>/rebase", views.rebase, name="rebase"),
    path("changes/<uuid:change_id>/regenerate", views.regenerate, name="regenerate"),
    path("changes/<uuid:change_id>/drop", views.drop, name="drop"),
    path("changes/<uuid:change_id>/comments", views.comment, name="comment"),
    path("changes/<uuid:change_id>/comments/<int:comment_id>/delete", views.delete_comment, name="delete_comment"),
]
