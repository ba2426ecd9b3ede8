from django.urls import path

from agents.forge_issues import views

urlpatterns = [
    path("code/<str:repository>/start-from-issues", views.trigger, name="issue_trigger"),
    path("code/<str:repository>/start-from-issues/save", views.save_trigger, name="save_issue_trigger"),
]
