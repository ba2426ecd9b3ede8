from django.urls import path

from agents.loop import views

urlpatterns = [
    path("jobs/<uuid:job_id>/work", views.work, name="job_work"),
    path("jobs/<uuid:job_id>/message", views.message, name="job_message"),
    path("jobs/<uuid:job_id>/stop", views.stop, name="job_stop"),
]
