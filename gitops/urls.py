from django.urls import path, re_path

from gitops import browser, views

app_name = "gitops"
urlpatterns = [
    path("code", views.repositories, name="repositories"),
    path("connect", views.connect, name="connect"),
    path("code/<str:repository>", browser.browse, name="repository"),
    # Unlike the path converter, this also takes a file name with a line break in it.
    re_path(r"^code/(?P<repository>[^/]+)/files/(?P<path>[\s\S]+)$", browser.browse, name="file"),
    path("code/<str:repository>/settings", views.repository_settings, name="settings"),
    path("code/<str:repository>/fetch", views.fetch, name="fetch"),
    path("code/<str:repository>/disconnect", views.disconnect, name="disconnect"),
    path("pulls", views.pull_requests, name="pull_requests"),
    path("pulls/<str:repository>/<int:number>", views.pull_request, name="pull_request"),
    path("pulls/<str:repository>/<int:number>/merge", views.merge, name="merge"),
]
