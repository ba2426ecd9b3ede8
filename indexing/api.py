from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gitops.models import Repository
from gitops.repositories.access import access_repository
from indexing.search.context import select_context
from indexing.search.services import search
from indexing.search.tasks import search_when_indexed, select_context_when_indexed, start_when_indexed
from indexing.store.services import is_searchable
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quad.core.errors import InvalidInput
from quad.core.text import require_within_text_limit, storable
from quad.models import Job, Membership, Role

# Modes that use a model are registered by the app that has one. Each takes the query and the limit, and starts a job.
MODEL_SEARCH_MODES: dict[str, Callable[[Membership, Repository, str, int], Job]] = {}


class QueryField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        text = storable(super().to_internal_value(data))  # A pasted log may hold anything.
        require_within_text_limit(text, "query")
        return text


class QuerySerializer(serializers.Serializer[None]):
    repository = serializers.CharField()
    query = QueryField(help_text="Words, a name or a whole ticket. The first line counts as the title.")


class SearchRequestSerializer(QuerySerializer):
    limit = serializers.IntegerField(default=10, min_value=1, max_value=100)
    mode = serializers.CharField(default="plain", help_text="plain, hyde_code or hyde_keywords")


class ContextRequestSerializer(QuerySerializer):
    budget_tokens = serializers.IntegerField(default=settings.CONTEXT_BUDGET_TOKENS, min_value=1, max_value=1_000_000)


class ExcerptSerializer(serializers.Serializer[None]):
    path = serializers.CharField()
    start_line = serializers.IntegerField()
    end_line = serializers.IntegerField()
    text = serializers.CharField()


class FileResultSerializer(serializers.Serializer[None]):
    path = serializers.CharField()
    score = serializers.FloatField()
    excerpts = ExcerptSerializer(many=True)


class SearchResultSerializer(serializers.Serializer[None]):
    files = FileResultSerializer(many=True)
    commit = serializers.CharField()
    used_vectors = serializers.BooleanField()
    note = serializers.CharField()
    answer = serializers.CharField(required=False, help_text="Only in the modes that use a model.")


class SelectedContextSerializer(serializers.Serializer[None]):
    excerpts = ExcerptSerializer(many=True)
    tokens = serializers.IntegerField()
    baseline_tokens = serializers.IntegerField(help_text="The ten best files, sent whole.")


class SearchView(ApiView):
    need = Role.VIEWER

    @extend_schema(request=SearchRequestSerializer, responses={200: SearchResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        asked = self.read(SearchRequestSerializer)
        repository, query, limit = access_repository(self.member, asked["repository"]), asked["query"], asked["limit"]
        if asked["mode"] in MODEL_SEARCH_MODES:
            return JobResponse(MODEL_SEARCH_MODES[asked["mode"]](self.member, repository, query, limit))
        if asked["mode"] != "plain":
            raise InvalidInput(f"mode: Choose one of {', '.join(['plain', *MODEL_SEARCH_MODES])}.")
        if is_searchable(repository):
            return Response(asdict(search(repository, query, limit=limit)))
        return JobResponse(start_when_indexed(search_when_indexed, repository, self.member, query=query, limit=limit))


class ContextView(ApiView):
    need = Role.VIEWER

    @extend_schema(
        request=ContextRequestSerializer, responses={200: SelectedContextSerializer, 202: AcceptedSerializer}
    )
    def post(self, request: Request) -> Response:
        asked = self.read(ContextRequestSerializer)
        repository = access_repository(self.member, asked.pop("repository"))
        if is_searchable(repository):
            return Response(asdict(select_context(repository, **asked)))
        return JobResponse(start_when_indexed(select_context_when_indexed, repository, self.member, **asked))


urlpatterns = [path("search", SearchView.as_view()), path("context", ContextView.as_view())]
