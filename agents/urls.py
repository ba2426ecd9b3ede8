from django.urls import include, path

PARTS = (
    "actions",
    "chat",
    "editor",
    "following",
    "gating",
    "guide",
    "memory",
    "pipelines",
    "plans",
    "refactoring",
    "repair",
    "review",
    "search",
    "usage",
)

app_name = "agents"
urlpatterns = [path("", include(f"agents.{part}.urls")) for part in PARTS]
