from django.urls import path

from agents.usage import views

urlpatterns = [
    path("usage", views.usage, name="usage"),
    path("usage/operations", views.log, name="operations"),
    path("usage/operations.csv", views.export, name="operations_csv"),
    path("usage/operations/<int:operation_id>", views.operation, name="operation"),
]
