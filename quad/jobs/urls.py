from django.urls import path

from quad.jobs import views

app_name = "jobs"
urlpatterns = [
    path("jobs/<uuid:job_id>", views.detail, name="detail"),
    path("jobs/<uuid:job_id>/events", views.events, name="events"),
    path("jobs/<uuid:job_id>/cancel", views.cancel, name="cancel"),
    path("jobs/<uuid:job_id>/resume", views.resume, name="resume"),
]
