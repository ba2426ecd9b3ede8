from django.urls import include, path

from indexing.search import views

app_name = "indexing"
urlpatterns = [
    path("code/<str:repository>/search", views.search_page, name="search"),
    path("code/<str:repository>/index", views.status, name="status"),
    path("code/<str:repository>/index/reindex", views.reindex, name="reindex"),
    path("code/<str:repository>/index/ignore", views.ignore, name="ignore"),
    path("code/<str:repository>/index/skipped", views.skipped, name="skipped"),
    path("", include("indexing.codemap.urls")),
]
