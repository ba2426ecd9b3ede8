from django.urls import path

from quality.lessons import views
from quality.lessons.metrics.views import overview

urlpatterns = [
    path("quality", overview, name="overview"),
    path("quality/lessons", views.lessons, name="lessons"),
    path("quality/lessons/new", views.add, name="add_lesson"),
    path("quality/lessons/<int:lesson_id>", views.lesson, name="lesson"),
    path("quality/lessons/<int:lesson_id>/edit", views.edit, name="edit_lesson"),
    path("quality/lessons/<int:lesson_id>/standing", views.change_standing, name="lesson_standing"),
    path("quality/lessons/<int:lesson_id>/split/<int:occurrence_id>", views.split, name="split_lesson"),
]
