from django.urls import path

from quality.gates import views

urlpatterns = [path("code/<str:repository>/gates", views.gates, name="gates")]
