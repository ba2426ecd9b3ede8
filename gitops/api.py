from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gitops.models import Check, PullRequest, Repository, WorkflowRun
from gitops.repositories.access import access_repository
from gitops.workflows.services import start_build, start_deployment
from quad.api.base import ApiView
from quad.core.errors import InvalidInput
from quad.core.text import storable
from quad.models import Role


class CheckSerializer(serializers.ModelSerializer[Check]):
    class Meta:
        model = Check
        fields = ["name", "outcome", "summary", "url"]


class ListedPullRequestSerializer(serializers.ModelSerializer[PullRequest]):
    repository = serializers.CharField()
    state = serializers.CharField(help_text="open, merged or closed")
    checks = CheckSerializer(many=True)

    class Meta:
        model = PullRequest
        fields = [
            *("repository", "number", "title", "state", "forge_url", "author", "is_draft", "has_conflicts"),
            *("head_branch", "head_commit", "base_branch", "merge_commit", "merge_obstacle", "checks"),
        ]


class WorkflowRunSerializer(serializers.ModelSerializer[WorkflowRun]):
    repository = serializers.CharField()

    class Meta:
        model = WorkflowRun
        fields = [
            *("id", "repository", "workflow", "branch", "commit", "environment"),
            *("outcome", "url", "problem", "log", "created_at"),
        ]


class InRepositorySerializer(serializers.Serializer[None]):
    repository = serializers.CharField()


class BuildSerializer(InRepositorySerializer):
    branch = serializers.CharField()
    workflow = serializers.CharField(default="")


class DeploymentSerializer(InRepositorySerializer):
    branch = serializers.CharField()
    environment = serializers.CharField()
    commit = serializers.CharField(default="")


class RepositoryApiView(ApiView):
    def read_with_repository(self, serializer_class: type[InRepositorySerializer]) -> dict[str, Any]:
        repository = access_repository(self.member, self.read(InRepositorySerializer)["repository"])
        return self.read(serializer_class) | {"repository": repository}

    def repositories(self) -> QuerySet[Repository]:
        found = self.member.organization.repositories.all()
        name = self.request.query_params.get("repository")
        return found.filter(pk=access_repository(self.member, storable(name)).pk) if name else found

    def listed(self, rows: QuerySet[Any]) -> Response:
        page = self.paginate_queryset(rows.filter(repository__in=self.repositories()).select_related("repository"))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class PullRequestsView(RepositoryApiView):
    serializer_class = ListedPullRequestSerializer

    @extend_schema(
        parameters=[OpenApiParameter("repository"), OpenApiParameter("state")],
        responses=ListedPullRequestSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        rows = PullRequest.objects.prefetch_related("checks").defer("body")
        if state := request.query_params.get("state"):
            if state not in PullRequest.State.values:
                raise InvalidInput("state: give open, merged or closed.")
            rows = rows.filter(state=state)
        return self.listed(rows)


class WorkflowRunsView(RepositoryApiView):
    serializer_class = WorkflowRunSerializer

    @extend_schema(parameters=[OpenApiParameter("repository")], responses=WorkflowRunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(WorkflowRun.objects.all())


class BuildsView(RepositoryApiView):
    @extend_schema(request=BuildSerializer, responses={201: WorkflowRunSerializer})
    def post(self, request: Request) -> Response:
        run = start_build(actor=self.member, **self.read_with_repository(BuildSerializer))
        return Response(WorkflowRunSerializer(run).data, 201)


class DeploymentsView(RepositoryApiView):
    need = Role.MAINTAINER

    @extend_schema(request=DeploymentSerializer, responses={201: WorkflowRunSerializer})
    def post(self, request: Request) -> Response:
        run = start_deployment(actor=self.member, **self.read_with_repository(DeploymentSerializer))
        return Response(WorkflowRunSerializer(run).data, 201)


urlpatterns = [
    path("pull-requests", PullRequestsView.as_view()),
    path("workflow-runs", WorkflowRunsView.as_view()),
    path("builds", BuildsView.as_view()),
    path("deployments", DeploymentsView.as_view()),
]
