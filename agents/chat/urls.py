from django.urls import path

from agents.chat import views

urlpatterns = [
    path("chat", views.chat, name="chat"),
    path("chat/<uuid:conversation_id>", views.thread, name="conversation"),
    path("chat/<uuid:conversation_id>/send", views.send, name="chat_send"),
    path("chat/<uuid:conversation_id>/delete", views.delete, name="chat_delete"),
    path("chat/on/<str:repository>", views.start, name="chat_start"),
    path("chat/on/<str:repository>/panel", views.panel, name="chat_panel"),
    path("chat/on/<str:repository>/files", views.files, name="chat_files"),
    path("drafts/<uuid:draft_id>/chat", views.start_on_draft, name="draft_chat_start"),
    path("drafts/<uuid:draft_id>/chat/panel", views.draft_panel, name="draft_chat_panel"),
    path("drafts/<uuid:draft_id>/chat/files", views.draft_files, name="draft_chat_files"),
    path("chat/messages/<uuid:message_id>/events", views.answer_events, name="chat_events"),
    path("chat/messages/<uuid:message_id>/stop", views.stop, name="chat_stop"),
    path("chat/messages/<uuid:message_id>/resume", views.resume, name="chat_resume"),
]
