from django.urls import include, path

from tickets.views import attachments, tickets

app_name = "tickets"
urlpatterns = [
    path("", tickets.board, name="board"),
    path("tickets", tickets.ticket_list, name="list"),
    path("tickets/new", tickets.new, name="new"),
    path("tickets/<str:key>", tickets.detail, name="detail"),
    path("tickets/<str:key>/edit", tickets.edit, name="edit"),
    path("tickets/<str:key>/move", tickets.move, name="move"),
    path("tickets/<str:key>/comments", tickets.comment, name="comment"),
    path("tickets/<str:key>/subtasks", tickets.add_subtask, name="add_subtask"),
    path("tickets/<str:key>/reorder", tickets.reorder, name="reorder"),
    path("tickets/<str:key>/remove", tickets.remove, name="remove"),
    path("attachments/<uuid:attachment_id>", attachments.download, name="attachment"),
    path("", include("tickets.importing.urls")),
]
