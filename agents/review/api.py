from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.review.approving import ApprovalOptions
from agents.review.results import describe_change
from agents.review.tasks import start_approval, start_pull_request
from gitops.access import access_change
from gitops.models import Change
from quad.api.base import ApiView
from quad.api.waiting import AcceptedSerializer, JobResponse
from tickets.access import access_ticket


class TokensUsedSerializer(serializers.Serializer[None]):
    input = serializers.IntegerField()
    output = serializers.IntegerField()


class PaidResultSerializer(serializers.Serializer[None]):
    tokens_used = TokensUsedSerializer()
    cost_usd = serializers.FloatField()
    gates = serializers.ListField(child=serializers.DictField())


class ChangeResultSerializer(PaidResultSerializer):
    message_id = serializers.UUIDField()
    suggestion = serializers.DictField(help_text="The structured diff.")
    evidence = serializers.DictField()
    findings = serializers.ListField(child=serializers.DictField())


class PullRequestLinkSerializer(serializers.Serializer[None]):
    number = serializers.IntegerField()
    url = serializers.URLField()


class PullRequestResultSerializer(serializers.Serializer[None]):
    branch = serializers.CharField()
    pull_request = PullRequestLinkSerializer(allow_null=True)
    ticket_status = serializers.CharField(allow_null=True)


class ApprovalResultSerializer(PullRequestResultSerializer):
    action = serializers.CharField()
    commit_sha = serializers.CharField()


class ApprovalOptionsSerializer(serializers.Serializer[None]):
    create_branch = serializers.BooleanField(required=False, allow_null=True)
    branch_name = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=200)
    create_pr = serializers.BooleanField(required=False, allow_null=True)
    override_reason = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=2000)


class ApproveSerializer(ApprovalOptionsSerializer):
    message_id = serializers.UUIDField()
    options = ApprovalOptionsSerializer(required=False, allow_null=True)


class CreatePullRequestSerializer(serializers.Serializer[None]):
    ticket_id = serializers.CharField(help_text="An id or a key.")
    include_subtasks = serializers.BooleanField(default=True)


class ChangeView(ApiView):
    @extend_schema(responses=ChangeResultSerializer)
    def get(self, request: Request, change_id: UUID) -> Response:
        return Response(describe_change(access_change(self.member, change_id)))


class ApproveView(ApiView):
    @extend_schema(request=ApproveSerializer, responses={200: ApprovalResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(ApproveSerializer)
        message_id, nested = body.pop("message_id"), body.pop("options", None) or {}
        made_in_chat = Change.objects.filter(chat_messages=message_id).values_list("pk", flat=True).first()
        change = access_change(self.member, made_in_chat or message_id)
        given: dict[str, Any] = {
            name: value for part in (body, nested) for name, value in part.items() if value is not None
        }
        return JobResponse(start_approval(change=change, actor=self.member, options=ApprovalOptions(**given)))


class CreatePullRequestView(ApiView):
    @extend_schema(
        request=CreatePullRequestSerializer, responses={200: PullRequestResultSerializer, 202: AcceptedSerializer}
    )
    def post(self, request: Request) -> Response:
        body = self.read(CreatePullRequestSerializer)
        ticket = access_ticket(self.member, body.pop("ticket_id"))
        return JobResponse(start_pull_request(ticket=ticket, actor=self.member, **body))


urlpatterns = [
    path("changes/<uuid:change_id>", ChangeView.as_view()),
    path("ai/dev-agent/approve", ApproveView.as_view()),
    path("ai/dev-agent/create-pr", CreatePullRequestView.as_view()),
]
