from dataclasses import fields
from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.editor.actions.catalog import ACTIONS
from agents.editor.actions.code.sources import Source
from agents.editor.actions.custom.templates import templates_of
from agents.editor.actions.services import start_action, start_commit_message, start_completion
from agents.editor.actions.targets import END_OF_LINE, Pointer, read_source
from agents.editor.actions.tasks import branch_base
from gitops.models import Repository
from gitops.repositories.access import access_change, access_repository
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quad.core.text import require_within_text_limit
from quality.review.serializers import TokensUsedSerializer


def _position(help_text: str = "") -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=END_OF_LINE, required=False, help_text=help_text)


class OnABranchSerializer(serializers.Serializer[None]):
    repository = serializers.CharField()
    branch = serializers.CharField(default="", allow_blank=True, max_length=250, help_text="By default, its own.")


class ActionSerializer(OnABranchSerializer):
    path = serializers.CharField(max_length=4096)
    symbol = serializers.CharField(required=False, max_length=500, help_text="Such as Cart.total. Or give `line`.")
    line = _position("The cursor's, or the selection's first.")
    column = _position()
    end_line = _position("Makes it a selection.")
    end_column = _position()


class CustomActionSerializer(ActionSerializer):
    name = serializers.CharField(max_length=200)


class CompletionSerializer(OnABranchSerializer):
    path = serializers.CharField(max_length=4096)
    line = _position("In the file as the branch has it. Or give `before`.")
    column = _position("By default, the end of the line.")
    before = serializers.CharField(required=False, trim_whitespace=False, help_text="The text before the cursor.")
    after = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("line" in attrs) == ("before" in attrs):
            raise serializers.ValidationError("Give either `line`, or `before` with the text before the cursor.")
        return attrs


class CommitMessageSerializer(serializers.Serializer[None]):
    message_id = serializers.UUIDField(required=False, help_text="A change.")
    repository = serializers.CharField(required=False)
    branch = serializers.CharField(required=False, max_length=250)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "message_id" not in attrs and not {"repository", "branch"} <= attrs.keys():
            raise serializers.ValidationError("Give either `message_id`, or `repository` and `branch`.")
        return attrs


class CostSerializer(serializers.Serializer[None]):
    tokens_used = TokensUsedSerializer()
    cost_usd = serializers.FloatField()


class SuggestedNameSerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    reason = serializers.CharField()
    rename = serializers.DictField(child=serializers.CharField(), help_text="The `rename` to give to a refactoring.")


class ActionResultSerializer(CostSerializer):
    summary = serializers.CharField()
    changed = serializers.BooleanField(help_text="If so, the answer has all the fields of a change.")
    message_id = serializers.UUIDField(required=False)
    content = serializers.CharField(required=False, help_text="An answer in words, as Markdown.")
    names = SuggestedNameSerializer(many=True, required=False)


class CompletionResultSerializer(CostSerializer):
    completion = serializers.CharField()


class CommitMessageResultSerializer(CostSerializer):
    message = serializers.CharField()
    is_fallback = serializers.BooleanField()


class TemplateSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    destination = serializers.CharField()
    path = serializers.CharField(help_text="Empty for one from the admin.")
    problem = serializers.CharField()


class RepositoryView(ApiView):
    def repository(self) -> Repository:
        """Asked for first, so that another organization's answers 404 whatever else the body lacks."""
        return access_repository(self.member, self.read(OnABranchSerializer)["repository"])


class ActionView(RepositoryView):
    code_action = ""

    @extend_schema(request=ActionSerializer, responses={200: ActionResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        return self.start(ActionSerializer)

    def start(self, serializer: type[ActionSerializer]) -> Response:
        repository, body = self.repository(), self.read(serializer)
        pointer = Pointer(**{field.name: body[field.name] for field in fields(Pointer) if field.name in body})
        asked = {"action": self.code_action, "branch": body["branch"], "name": body.get("name", "")}
        return JobResponse(start_action(repository=repository, actor=self.member, pointer=pointer, **asked))


class CustomActionView(ActionView):
    code_action = "custom"

    @extend_schema(request=CustomActionSerializer, responses={200: ActionResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        return self.start(CustomActionSerializer)


class TemplatesView(ApiView):
    @extend_schema(parameters=[OpenApiParameter("branch")], responses=TemplateSerializer(many=True))
    def get(self, request: Request, repository: str) -> Response:
        found = access_repository(self.member, repository)
        templates: Any = templates_of(found, branch_base(found, request.query_params.get("branch", "")).tree())
        return self.get_paginated_response(TemplateSerializer(self.paginate_queryset(templates), many=True).data)


class CompletionView(RepositoryView):
    @extend_schema(request=CompletionSerializer, responses={200: CompletionResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        repository, body = self.repository(), self.read(CompletionSerializer)
        if "before" in body:
            before, after = (body[side].replace("\r\n", "\n") for side in ("before", "after"))
            require_within_text_limit(before + after, "text")
            source, offset = Source(body["path"], before + after), len(before)
        else:
            source = read_source(branch_base(repository, body["branch"]).tree(), body["path"])
            offset = source.offset(body["line"], body.get("column", END_OF_LINE))
        return JobResponse(start_completion(repository=repository, actor=self.member, source=source, offset=offset))


class CommitMessageView(ApiView):
    @extend_schema(
        request=CommitMessageSerializer, responses={200: CommitMessageResultSerializer, 202: AcceptedSerializer}
    )
    def post(self, request: Request) -> Response:
        body = self.read(CommitMessageSerializer)
        change = access_change(self.member, body["message_id"]) if "message_id" in body else None
        repository = change.repository if change else access_repository(self.member, body["repository"])
        return JobResponse(
            start_commit_message(repository=repository, actor=self.member, about=change or body["branch"])
        )


urlpatterns = [
    # A rename has its own call, /api/ai/dev-agent/refactor.
    *(
        path(f"ai/actions/{name}", ActionView.as_view(code_action=name))
        for name in ACTIONS
        if name not in ("rename", "custom")
    ),
    path("ai/actions/custom", CustomActionView.as_view()),
    path("ai/actions/custom/<str:repository>", TemplatesView.as_view()),
    path("ai/actions/complete", CompletionView.as_view()),
    path("ai/actions/commit-message", CommitMessageView.as_view()),
]
