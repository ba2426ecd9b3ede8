from django.urls import path, re_path

from gitops.browser import views as browser
from gitops.pull_requests import closing
from gitops.pull_requests import views as pulls
from gitops.repositories import views
from gitops.webhooks.views import webhook_settings
from gitops.workflows import views as workflows

app_name = "gitops"
urlpatterns = [
    path("code", views.repositories, name="repositories"),
    path("connect", views.connect, name="connect"),
    path("code/<str:repository>", browser.browse, name="repository"),
    # Unlike the path converter, this also takes a file name with a line break in it.
    re_path(r"^code/(?P<repository>[^/]+)/files/(?P<path>[\s\S]+)$", browser.browse, name="file"),
    path("code/<str:repository>/settings", views.repository_settings, name="settings"),
    path("code/<str:repository>/fetch", views.fetch, name="fetch"),
    path("code/<str:repository>/archive", views.archive, name="archive"),
    path("code/<str:repository>/restore", views.restore, name="restore"),
    path("code/<str:repository>/delete", views.delete, name="delete"),
    path("code/<str:repository>/webhook", webhook_settings, name="webhook"),
    path("code/<str:repository>/builds", workflows.builds, name="builds"),
    path("code/<str:repository>/builds/runs", workflows.runs, name="runs"),
    path("code/<str:repository>/builds/start", workflows.build, name="build"),
    path("code/<str:repository>/builds/deploy", workflows.deploy, name="deploy"),
    path("pulls", pulls.pull_requests, name="pull_requests"),
    path("pulls/<str:repository>/<int:number>", pulls.pull_request, name="pull_request"),
    path("pulls/<str:repository>/<int:number>/refresh", pulls.refresh, name="refresh"),
    path("pulls/<str:repository>/<int:number>/close", closing.close, name="close_pull_request"),
    path("pulls/<str:repository>/<int:number>/reopen", closing.reopen, name="reopen_pull_request"),
    path("pulls/<str:repository>/<int:number>/runs", workflows.runs, name="pull_request_runs"),
]
