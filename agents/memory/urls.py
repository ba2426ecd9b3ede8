from django.urls import path

from agents.memory import views

urlpatterns = [
    path("code/<str:repository>/memory", views.memory, name="memory"),
    path("code/<str:repository>/memory/scaffold", views.scaffold, name="scaffold_memory"),
    path("code/<str:repository>/memory/refresh", views.refresh, name="refresh_memory"),
    path("code/<str:repository>/memory/check", views.check, name="check_memory"),
]
