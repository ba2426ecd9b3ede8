from django.urls import include, path

urlpatterns = [
    path("", include(f"agents.{part}.api"))
    for part in ("actions", "chat", "following", "pipelines", "refactoring", "review", "search", "usage")
]
