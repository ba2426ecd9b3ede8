from django.urls import path

from agents.pipelines.gates import views

urlpatterns = [
    path("tickets/<str:key>/gates", views.ticket_gates, name="ticket_gates"),
    path("tickets/<str:key>/gates/size", views.decide_size, name="decide_size"),
    path("tickets/<str:key>/gates/answers", views.answer_context, name="answer_context"),
    path("tickets/<str:key>/gates/answers/save", views.save_answers, name="save_answers"),
    path("changes/<uuid:change_id>/drift/keep", views.keep, name="keep_drift"),
    path("changes/<uuid:change_id>/drift/drop", views.drop, name="drop_drift"),
]
