from django.urls import path

from agents.ask import views

urlpatterns = [
    path("code/<str:repository>/ask", views.ask, name="ask"),
    path("code/<str:repository>/ask/<uuid:job_id>", views.answer, name="answer"),
    path("code/<str:repository>/map/summaries", views.map_summaries, name="map_summaries"),
    path("code/<str:repository>/map/summaries/write", views.summarize_map, name="summarize_map"),
    path("code/<str:repository>/map/summaries/remove", views.remove_map_summaries, name="remove_map_summaries"),
]
