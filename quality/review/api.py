from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gitops.api import InRepositorySerializer
from gitops.models import Change
from gitops.repositories.access import access_change, access_pull_request, access_repository
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quad.models import Role
from quality.review.approvals import ApprovalOptions
from quality.review.commit_messages import MAX_BODY_LENGTH
from quality.review.pull_requests.editable_text import MAX_TITLE_LENGTH
from quality.review.pull_requests.merging import start_merge
from quality.review.results import describe_change
from quality.review.serializers import ChangeResultSerializer
from quality.review.tasks import start_approval, start_pull_request
from tickets.selectors.access import access_ticket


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
    log_commit_sha = serializers.CharField(allow_null=True)


class PullRequestTextSerializer(serializers.Serializer[None]):
    pull_request_title = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=MAX_TITLE_LENGTH
    )
    pull_request_body = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Markdown, in place of the summary and the repository's template. QUAD's verdict follows it.",
    )


class ApprovalOptionsSerializer(PullRequestTextSerializer):
    commit_subject = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=200)
    commit_body = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=MAX_BODY_LENGTH,
        help_text="QUAD adds its trailers.",
    )
    create_branch = serializers.BooleanField(required=False, allow_null=True)
    branch_name = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=200)
    create_pr = serializers.BooleanField(required=False, allow_null=True)
    override_reason = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=2000)
    acknowledge = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        allow_null=True,
        help_text="The paths in the change's `removals` that may be deleted or emptied.",
    )


class ApproveSerializer(ApprovalOptionsSerializer):
    message_id = serializers.UUIDField()
    options = ApprovalOptionsSerializer(required=False, allow_null=True)


class CreatePullRequestSerializer(PullRequestTextSerializer):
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
        given["acknowledge"] = sorted({path for part in (body, nested) for path in part.get("acknowledge") or []})
        return JobResponse(start_approval(change=change, actor=self.member, options=ApprovalOptions(**given)))


class CreatePullRequestView(ApiView):
    @extend_schema(
        request=CreatePullRequestSerializer, responses={200: PullRequestResultSerializer, 202: AcceptedSerializer}
    )
    def post(self, request: Request) -> Response:
        body = self.read(CreatePullRequestSerializer)
        ticket = access_ticket(self.member, body.pop("ticket_id"))
        return JobResponse(start_pull_request(ticket=ticket, actor=self.member, **body))


MAX_NUMBER = 2**31 - 1


class PullRequestNameSerializer(serializers.Serializer[None]):
    repository = serializers.CharField()
    number = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER)


class MergeSerializer(PullRequestNameSerializer):
    head_commit = serializers.CharField(max_length=64)
    override_reason = serializers.CharField(default="", allow_blank=True)


class MergedSerializer(serializers.Serializer[None]):
    number = serializers.IntegerField()
    state = serializers.CharField()
    merge_commit = serializers.CharField()


class MergeView(ApiView):
    need = Role.MAINTAINER

    @extend_schema(request=MergeSerializer, responses={200: MergedSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        access_repository(self.member, self.read(InRepositorySerializer)["repository"])
        body = self.read(MergeSerializer)
        pull_request = access_pull_request(self.member, body.pop("repository"), body.pop("number"))
        return JobResponse(start_merge(pull_request=pull_request, actor=self.member, **body))


urlpatterns = [
    path("changes/<uuid:change_id>", ChangeView.as_view()),
    path("ai/dev-agent/approve", ApproveView.as_view()),
    path("ai/dev-agent/create-pr", CreatePullRequestView.as_view()),
    path("pull-requests/merge", MergeView.as_view()),
]
