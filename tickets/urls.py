from django.urls import include, path

from tickets.views import attachments, detail, editing, lists, palette

app_name = "tickets"
urlpatterns = [
    path("", lists.board, name="board"),
    path("palette", palette.entries, name="palette"),
    path("tickets", lists.ticket_list, name="list"),
    path("tickets/new", editing.new, name="new"),
    path("tickets/update", editing.update_selected, name="update_selected"),
    path("tickets/delete", editing.delete, name="delete"),
    path("tickets/<str:key>", detail.show, name="detail"),
    path("tickets/<str:key>/edit", editing.edit, name="edit"),
    path("tickets/<str:key>/update", editing.update, name="update"),
    path("tickets/<str:key>/move", lists.move_card, name="move"),
    path("tickets/<str:key>/comments", detail.add_comment, name="comment"),
    path("tickets/<str:key>/subtasks", detail.add_subtask, name="add_subtask"),
    path("tickets/<str:key>/reorder", detail.reorder_subtask, name="reorder"),
    path("tickets/<str:key>/attachments", attachments.attach, name="attach"),
    path("ticket-comments/<int:ticket_comment_id>/edit", detail.edit_comment, name="edit_comment"),
    path("ticket-comments/<int:ticket_comment_id>/delete", detail.delete_comment, name="delete_comment"),
    path("attachments/<uuid:attachment_id>", attachments.download, name="attachment"),
    path("attachments/<uuid:attachment_id>/delete", attachments.delete, name="delete_attachment"),
    path("", include("tickets.importing.urls")),
]
