from django.urls import path

from agents.pipelines.recipes import views

urlpatterns = [
    path("code/<str:repository>/tests/recipe", views.panel, name="recipe"),
    path("code/<str:repository>/tests/recipe/find", views.start, name="find_recipe"),
    path("code/<str:repository>/tests/recipe/<uuid:job_id>/save", views.save, name="save_recipe"),
]
