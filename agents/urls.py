from django.urls import include, path

PARTS = ("chat", "guide", "pipelines", "plans", "refactoring", "repair", "review", "search", "usage")

app_name = "agents"
urlpatterns = [path("", include(f"agents.{part}.urls")) for part in PARTS]
