from django.urls import include, path

urlpatterns = [
    path("", include(f"agents.{part}.api"))
    for part in ("ask", "chat", "editor.actions", "loop", "pipelines", "pull_requests", "refactoring", "usage")
]
