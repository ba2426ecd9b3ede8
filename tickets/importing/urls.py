from django.urls import path

from tickets.importing import views

urlpatterns = [
    path("import", views.sources, name="import"),
    path("import/files/<uuid:upload_id>", views.upload, name="upload"),
    path("import/<uuid:import_id>/undo", views.undo_import, name="undo_import"),
    path("import/issues/<str:repository>", views.follow_issues, name="follow_issues"),
    path("import/issues/<str:repository>/stop", views.unfollow_issues, name="unfollow_issues"),
]
