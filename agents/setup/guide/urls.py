from django.urls import path

from agents.setup.guide import views

urlpatterns = [
    path("guide", views.guide, name="guide"),
    path("guide/providers/<int:provider_id>/test", views.test_provider, name="guide_test"),
    path("guide/sample", views.load_sample, name="load_sample"),
]
