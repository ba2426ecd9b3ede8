from django.urls import path

from agents.mcp import views

urlpatterns = [path("settings/agents", views.coding_agents, name="mcp")]
