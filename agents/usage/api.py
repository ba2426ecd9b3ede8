from dataclasses import asdict

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.gateway.billing.spending import month_summary
from agents.gateway.models import Operation
from agents.usage.filters import OperationFilter
from quad.api.base import ApiView


class OperationSerializer(serializers.ModelSerializer[Operation]):
    operation_type = serializers.CharField(source="activity")
    provider = serializers.CharField(source="provider_name")
    model = serializers.CharField(source="model_name")
    member = serializers.EmailField(source="user.email", allow_null=True)
    ticket = serializers.SerializerMethodField()
    cost_usd = serializers.FloatField()
    url = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Operation
        fields = [
            *("id", "created_at", "operation_type", "tier", "routing_reason", "provider", "model", "member", "ticket"),
            *("state", "error", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cost_usd"),
            *("is_estimated", "is_recorded", "duration_ms", "url"),
        ]

    def get_ticket(self, operation: Operation) -> str | None:
        return operation.ticket_key or None


class PromptPartSerializer(serializers.Serializer[None]):
    role = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    path = serializers.CharField()
    start_line = serializers.IntegerField()
    end_line = serializers.IntegerField()
    tokens = serializers.IntegerField()
    text = serializers.CharField()


class LeftOutPartSerializer(serializers.Serializer[None]):
    source = serializers.CharField()  # type: ignore[assignment]
    path = serializers.CharField()
    reason = serializers.CharField()


class OperationInFullSerializer(OperationSerializer):
    parts = PromptPartSerializer(many=True, source="transcript.parts", allow_null=True)
    left_out = LeftOutPartSerializer(many=True, source="transcript.left_out", allow_null=True)
    reply = serializers.CharField(source="transcript.reply", allow_null=True)

    class Meta(OperationSerializer.Meta):
        fields = [*OperationSerializer.Meta.fields, "baseline_tokens", "parts", "left_out", "reply"]


class CreditsSerializer(serializers.Serializer[object]):
    spent_usd = serializers.FloatField()
    budget_usd = serializers.FloatField(allow_null=True)
    credits_remaining_usd = serializers.FloatField()
    is_byok = serializers.BooleanField()


class OperationsView(ApiView):
    @extend_schema(
        operation_id="ai_operations_list",
        parameters=[OpenApiParameter(name) for name in OperationFilter.base_filters],
        responses=OperationSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """One row for each request to a provider, newest first."""
        operations = OperationFilter(self.member.organization, request.query_params).require_valid().operations()
        return self.get_paginated_response(OperationSerializer(self.paginate_queryset(operations), many=True).data)


class OperationView(ApiView):
    @extend_schema(responses=OperationInFullSerializer)
    def get(self, request: Request, operation_id: int) -> Response:
        """One request, with what was sent and what was answered."""
        operation = get_object_or_404(self.member.organization.operations, pk=operation_id)
        return Response(OperationInFullSerializer(operation).data)


class CreditsView(ApiView):
    @extend_schema(responses=CreditsSerializer)
    def get(self, request: Request) -> Response:
        """This month's spending and budget, and the credit that is left."""
        return Response(CreditsSerializer(asdict(month_summary(self.member.organization))).data)


urlpatterns = [
    path("ai/operations", OperationsView.as_view()),
    path("ai/operations/<int:operation_id>", OperationView.as_view()),
    path("ai/credits", CreditsView.as_view()),
]
