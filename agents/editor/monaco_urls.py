"""Outside every organization, and with the version in its address, so that a browser fetches Monaco once."""

from django.urls import path

from agents.editor import monaco, views

urlpatterns = [path(f"{monaco.VERSION}/<path:path>", views.monaco_file, name="monaco")]
