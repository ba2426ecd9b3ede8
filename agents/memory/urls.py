from django.urls import path

from agents.memory import views

urlpatterns = [
    path("code/<str:repository>/memory", views.memory, name="memory"),
    path("code/<str:repository>/memory/scaffold", views.scaffold, name="scaffold_memory"),
    path("code/<str:repository>/memory/refresh", views.refresh, name="refresh_memory"),
    path("code/<str:repository>/memory/check", views.check, name="check_memory"),
    path("memory/decisions/<uuid:change_id>", views.decisions, name="decisions_to_remember"),
    path("memory/decisions/<uuid:change_id>/propose", views.remember_decisions, name="remember_decisions"),
    path("memory/patterns/<int:lesson_id>", views.pattern, name="pattern_to_remember"),
    path("memory/patterns/<int:lesson_id>/propose", views.remember_pattern, name="remember_pattern"),
]
