from django.urls import include, path

PARTS = (
    "ask",
    "chat",
    "editor",
    "editor.actions",
    "forge_issues",
    "loop",
    "mcp",
    "memory",
    "pipelines",
    "pipelines.gates",
    "pipelines.next_steps",
    "pipelines.recipes",
    "pull_requests",
    "refactoring",
    "replay",
    "setup.guide",
    "usage",
)

app_name = "agents"
urlpatterns = [path("", include(f"agents.{part}.urls")) for part in PARTS]
