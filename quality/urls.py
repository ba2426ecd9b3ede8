from django.urls import include, path

app_name = "quality"
urlpatterns = [
    path("", include(f"quality.{part}.urls")) for part in ("evidence", "gates", "lessons", "plans", "review", "suites")
]
