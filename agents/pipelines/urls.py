from django.urls import path

from agents.pipelines import views

urlpatterns = [
    path("tickets/<str:key>/agent", views.ticket_panel, name="ticket_panel"),
    path("tickets/<str:key>/analyze", views.analyze, name="analyze"),
    path("tickets/<str:key>/implement", views.implement, name="implement"),
    path("tickets/<str:key>/pull-request", views.open_pull_request, name="open_pull_request"),
    path("tickets/<str:key>/start-over", views.start_over, name="start_over"),
    path("tickets/<str:key>/test-plan/define", views.define, name="define_tests"),
    path("changes/<uuid:change_id>/revise", views.revise, name="revise"),
    path("changes/<uuid:change_id>/regenerate", views.regenerate, name="regenerate"),
]
