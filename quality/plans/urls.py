from django.urls import path

from quality.plans import views

urlpatterns = [
    path("tickets/<str:key>/test-plan", views.panel, name="test_plan"),
    path("tickets/<str:key>/test-plan/edit", views.edit, name="edit_test_plan"),
    path("tickets/<str:key>/test-plan/delete", views.delete, name="delete_test_plan"),
]
