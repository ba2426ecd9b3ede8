from django.urls import include, path

urlpatterns = [
    path("", include(f"agents.{part}.api"))
    for part in ("chat", "pipelines", "refactoring", "review", "search", "usage")
]
