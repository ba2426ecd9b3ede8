from functools import partial

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.ask.questions import Mode, Question
from agents.ask.tasks import start_asking
from gitops.models import Repository
from gitops.repositories.access import access_repository
from indexing.api import MODEL_SEARCH_MODES, SearchRequestSerializer, SearchResultSerializer
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quad.models import Job, Membership
from quality.review.serializers import TokensUsedSerializer


class AskRequestSerializer(SearchRequestSerializer):
    mode = serializers.ChoiceField(Mode.values, default=Mode.KEYWORDS.value)  # type: ignore[assignment]
    path = serializers.CharField(default="", allow_blank=True, max_length=4096, help_text="The file that is open.")
    rerank = serializers.BooleanField(default=False)


class CitationSerializer(serializers.Serializer[None]):
    start = serializers.IntegerField(help_text="Where it stands in the answer, in code points.")
    end = serializers.IntegerField()
    was_sent = serializers.BooleanField(help_text="Whether the model was shown all that it cites here.")
    path = serializers.CharField(help_text="Empty for a commit.")
    start_line = serializers.IntegerField()
    end_line = serializers.IntegerField()
    commit = serializers.CharField(help_text="Empty for lines.")


class CommitSerializer(serializers.Serializer[None]):
    sha = serializers.CharField()
    subject = serializers.CharField()


class ExpansionSerializer(serializers.Serializer[None]):
    code = serializers.CharField(help_text="The code that the model imagined.")
    question = serializers.CharField()
    keywords = serializers.ListField(child=serializers.CharField())


class SearchAnswerSerializer(SearchResultSerializer):
    citations = CitationSerializer(many=True)
    commits = CommitSerializer(many=True)
    searched_for = ExpansionSerializer()
    warnings = serializers.ListField(child=serializers.CharField())
    tokens_used = TokensUsedSerializer()
    cost_usd = serializers.FloatField()


class AskView(ApiView):
    """The HyDE modes of /api/search, with the open file and reranking besides."""

    @extend_schema(request=AskRequestSerializer, responses={200: SearchAnswerSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        asked = self.read(AskRequestSerializer)
        repository = access_repository(self.member, asked.pop("repository"))
        question = Question(asked.pop("query"), **asked)
        return JobResponse(start_asking(repository=repository, actor=self.member, question=question))


def _search_in(mode: str, member: Membership, repository: Repository, query: str, limit: int) -> Job:
    return start_asking(repository=repository, actor=member, question=Question(query, mode, limit))


MODEL_SEARCH_MODES.update({mode: partial(_search_in, mode) for mode in Mode.values})

urlpatterns = [path("ai/ask", AskView.as_view())]
