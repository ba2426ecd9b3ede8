from django.urls import path

from agents.pipelines.next_steps import views

urlpatterns = [
    path("changes/<uuid:change_id>/next-steps", views.next_steps, name="next_steps"),
    path("changes/<uuid:change_id>/fix-offer", views.fix_offer, name="fix_offer"),
    path("changes/<uuid:change_id>/fix", views.fix, name="fix"),
    path("changes/<uuid:change_id>/docs", views.update_docs, name="update_docs"),
    path("changes/<uuid:change_id>/lesson", views.learn, name="save_correction"),
]
