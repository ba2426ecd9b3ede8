from django.urls import path

from agents.pull_requests import views

urlpatterns = [
    path("pulls/<str:repository>/<int:number>/panel", views.panel, name="pull_request_panel"),
    path("pulls/<str:repository>/<int:number>/review", views.review, name="review_pull_request"),
    path("pulls/<str:repository>/<int:number>/follow-up", views.follow_up, name="follow_up"),
    path("code/<str:repository>/pull-request-policy", views.policy, name="pull_request_policy"),
    path("code/<str:repository>/pull-request-policy/save", views.save_policy, name="save_pull_request_policy"),
]
