from django.urls import include, path

from agents import ticket_views

app_name = "agents"
urlpatterns = [
    path("tickets/<str:key>/agent", ticket_views.panel, name="ticket_panel"),
    path("guide", ticket_views.panel, name="guide"),
    path("changes/<uuid:change_id>", ticket_views.panel, name="review"),
    *(path("", include(f"agents.{part}.urls")) for part in ("chat", "gateway", "refactoring", "search", "usage")),
]
