from django.urls import path

from quality.evidence import views

urlpatterns = [
    path("changes/<uuid:change_id>/evidence", views.evidence, name="evidence"),
    path("changes/<uuid:change_id>/evidence/validate", views.validate, name="validate"),
    path("changes/<uuid:change_id>/evidence/agree", views.agree, name="agree_to_setup"),
    path("changes/<uuid:change_id>/evidence/accept", views.accept, name="accept_failures"),
    path("test-runs/<int:run_id>/log", views.log, name="test_log"),
]
