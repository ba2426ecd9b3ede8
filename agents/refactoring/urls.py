from django.urls import path

from agents.refactoring import views

urlpatterns = [
    path("code/<str:repository>/refactor", views.refactor, name="refactor"),
    path("code/<str:repository>/refactor/<uuid:job_id>", views.survey, name="refactor_survey"),
]
