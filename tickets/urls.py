from django.urls import include, path

from tickets import views

app_name = "tickets"
urlpatterns = [
    path("", views.board, name="board"),
    path("tickets", views.ticket_list, name="list"),
    path("tickets/new", views.new, name="new"),
    path("tickets/<str:key>", views.detail, name="detail"),
    path("tickets/<str:key>/edit", views.edit, name="edit"),
    path("tickets/<str:key>/move", views.move, name="move"),
    path("tickets/<str:key>/comments", views.comment, name="comment"),
    path("tickets/<str:key>/subtasks", views.add_subtask, name="add_subtask"),
    path("tickets/<str:key>/reorder", views.reorder, name="reorder"),
    path("tickets/<str:key>/remove", views.remove, name="remove"),
    path("", include("tickets.importing.urls")),
]
