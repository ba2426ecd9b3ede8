from django.urls import path

from agents.replay import views

_ONE = "code/<str:repository>/replay/<int:replay_id>"

urlpatterns = [
    path("code/<str:repository>/replay", views.replays, name="replays"),
    path("code/<str:repository>/replay/start", views.start, name="start_replay"),
    path(_ONE, views.replay, name="replay"),
    path(f"{_ONE}/stop", views.stop, name="stop_replay"),
    path(f"{_ONE}/resume", views.resume, name="resume_replay"),
    path(f"{_ONE}/route", views.route, name="route_from_replay"),
    path(f"{_ONE}/trials/<int:trial_id>", views.trial, name="trial"),
]
