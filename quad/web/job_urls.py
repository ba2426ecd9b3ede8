from django.urls import path

from quad.web.views import jobs

app_name = "jobs"
urlpatterns = [
    path("jobs/<uuid:job_id>", jobs.detail, name="detail"),
    path("jobs/<uuid:job_id>/events", jobs.events, name="events"),
    path("jobs/<uuid:job_id>/cancel", jobs.cancel, name="cancel"),
    path("jobs/<uuid:job_id>/resume", jobs.resume, name="resume"),
]
