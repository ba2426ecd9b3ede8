from django.urls import path

from gitops.webhooks import views

urlpatterns = [path("<slug:org>/<str:repository>", views.webhook, name="webhook")]
