from django.urls import path

from indexing.codemap import views

urlpatterns = [path("code/<str:repository>/map", views.codemap, name="codemap")]
