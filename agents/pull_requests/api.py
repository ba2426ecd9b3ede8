from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.pull_requests.follow_ups.tasks import start_follow_up
from agents.pull_requests.models import Severity
from agents.pull_requests.reviews.tasks import start_review
from gitops.repositories.access import access_pull_request, access_repository
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quality.review.api import PullRequestNameSerializer
from quality.review.serializers import ChangeResultSerializer, OmissionSerializer, TokensUsedSerializer


class ReviewFindingSerializer(serializers.Serializer[None]):
    path = serializers.CharField()
    line = serializers.IntegerField()
    side = serializers.CharField(help_text="`old` for a removed line, else `new`.")
    severity = serializers.ChoiceField(Severity.values)
    message = serializers.CharField()
    is_repeat = serializers.BooleanField(help_text="An earlier review has posted it.")


class PullRequestReviewSerializer(serializers.Serializer[None]):
    summary = serializers.CharField()
    findings = ReviewFindingSerializer(many=True)
    outside_the_diff = ReviewFindingSerializer(many=True)
    skipped = OmissionSerializer(many=True)
    commit = serializers.CharField()
    posted = serializers.BooleanField()
    url = serializers.URLField()
    tokens_used = TokensUsedSerializer()
    cost_usd = serializers.FloatField()


class ReviewPullRequestView(ApiView):
    @extend_schema(
        request=PullRequestNameSerializer, responses={200: PullRequestReviewSerializer, 202: AcceptedSerializer}
    )
    def post(self, request: Request) -> Response:
        body = self.read(PullRequestNameSerializer)
        repository = access_repository(self.member, body["repository"])
        return JobResponse(start_review(repository=repository, number=body["number"], actor=self.member))


class FollowUpView(ApiView):
    @extend_schema(request=PullRequestNameSerializer, responses={200: ChangeResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(PullRequestNameSerializer)
        pull_request = access_pull_request(self.member, body["repository"], body["number"])
        return JobResponse(start_follow_up(pull_request=pull_request, actor=self.member))


urlpatterns = [
    path("ai/dev-agent/review", ReviewPullRequestView.as_view()),
    path("ai/dev-agent/follow-up", FollowUpView.as_view()),
]
