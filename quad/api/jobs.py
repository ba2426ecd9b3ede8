from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from quad.api.base import ApiView
from quad.jobs.models import Job
from quad.jobs.services import cancel_job, resume_job
from quad.web.views.jobs import access_job


class JobErrorSerializer(serializers.Serializer[None]):
    code = serializers.CharField()
    message = serializers.CharField()


class JobSerializer(serializers.ModelSerializer[Job]):
    job_id = serializers.UUIDField(source="pk")
    error = serializers.SerializerMethodField()

    @extend_schema_field(JobErrorSerializer(allow_null=True))
    def get_error(self, job: Job) -> Any:
        return job.error

    class Meta:
        model = Job
        fields = ["id", "job_id", "kind", "title", "state", "result", "error", "created_at", "finished_at"]


class AnswerSerializer(serializers.Serializer[None]):
    answer = serializers.CharField(default="", allow_blank=True)


class JobView(ApiView):
    @extend_schema(responses=JobSerializer)
    def get(self, request: Request, job_id: UUID) -> Response:
        return Response(JobSerializer(access_job(self.member, job_id)).data)


class CancelView(ApiView):
    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, job_id: UUID) -> Response:
        return Response(JobSerializer(cancel_job(job=access_job(self.member, job_id), actor=self.member)).data)


class ResumeView(ApiView):
    @extend_schema(request=AnswerSerializer, responses=JobSerializer)
    def post(self, request: Request, job_id: UUID) -> Response:
        job = access_job(self.member, job_id)
        job = resume_job(job=job, actor=self.member, answer=self.read(AnswerSerializer)["answer"])
        return Response(JobSerializer(job).data)


urlpatterns = [
    path("jobs/<uuid:job_id>", JobView.as_view()),
    path("jobs/<uuid:job_id>/cancel", CancelView.as_view()),
    path("jobs/<uuid:job_id>/resume", ResumeView.as_view()),
]
