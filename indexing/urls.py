from django.urls import include, path

app_name = "indexing"
urlpatterns = [path("", include("indexing.codemap.urls"))]
