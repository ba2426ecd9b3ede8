from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.pipelines.tasks import start_analysis, start_implementation
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quality.review.serializers import ChangeResultSerializer, PaidResultSerializer
from tickets.api import TicketSerializer
from tickets.selectors.access import access_ticket


class ImplementSerializer(serializers.Serializer[None]):
    ticket_id = serializers.CharField(help_text="An id or a key.")
    action = serializers.CharField(default="", allow_blank=True, help_text="`implement_all` stacks the subtasks.")


class AnalyzeOptionsSerializer(serializers.Serializer[None]):
    create_subtasks = serializers.BooleanField(default=True)
    estimate = serializers.BooleanField(default=True)


class AnalyzeSerializer(serializers.Serializer[None]):
    ticket_id = serializers.CharField(help_text="An id or a key.")
    options = AnalyzeOptionsSerializer(required=False, allow_null=True)


class AnalysisSerializer(serializers.Serializer[None]):
    complexity = serializers.CharField()
    estimated_hours = serializers.FloatField(allow_null=True)
    affected_layers = serializers.ListField(child=serializers.CharField())
    suggested_files = serializers.ListField(child=serializers.CharField())


class AnalysisResultSerializer(PaidResultSerializer):
    analysis = AnalysisSerializer()
    subtasks_created = TicketSerializer(many=True)
    operation_id = serializers.IntegerField()


class AnalyzeView(ApiView):
    @extend_schema(request=AnalyzeSerializer, responses={200: AnalysisResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(AnalyzeSerializer)
        ticket = access_ticket(self.member, body["ticket_id"])
        return JobResponse(start_analysis(ticket=ticket, actor=self.member, **body.get("options") or {}))


class ImplementView(ApiView):
    @extend_schema(request=ImplementSerializer, responses={200: ChangeResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(ImplementSerializer)
        ticket, all_subtasks = access_ticket(self.member, body["ticket_id"]), body["action"] == "implement_all"
        return JobResponse(start_implementation(ticket=ticket, actor=self.member, all_subtasks=all_subtasks))


urlpatterns = [
    path("ai/dev-agent/analyze", AnalyzeView.as_view()),
    path("ai/dev-agent/implement", ImplementView.as_view()),
]
