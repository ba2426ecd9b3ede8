from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.loop.steering import send_message, stop_and_keep
from quad.api.base import ApiView
from quad.api.jobs import JobSerializer
from quad.web.views.jobs import access_job


class JobMessageSerializer(serializers.Serializer[None]):
    message = serializers.CharField()


class JobMessageView(ApiView):
    @extend_schema(request=JobMessageSerializer, responses=JobSerializer)
    def post(self, request: Request, job_id: UUID) -> Response:
        job, text = access_job(self.member, job_id), self.read(JobMessageSerializer)["message"]
        return Response(JobSerializer(send_message(job=job, actor=self.member, text=text)).data)


class JobStopView(ApiView):
    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, job_id: UUID) -> Response:
        return Response(JobSerializer(stop_and_keep(job=access_job(self.member, job_id), actor=self.member)).data)


urlpatterns = [
    path("jobs/<uuid:job_id>/messages", JobMessageView.as_view()),
    path("jobs/<uuid:job_id>/stop", JobStopView.as_view()),
]
