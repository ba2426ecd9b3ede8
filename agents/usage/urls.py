from django.urls import path

from agents.usage import views

urlpatterns = [path("usage/operations/<int:operation_id>", views.operation, name="operation")]
