from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.refactoring.renaming import REASONS, Selection
from agents.refactoring.tasks import start_refactoring
from gitops.repositories.access import access_repository
from indexing.rename import Rename
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quality.review.serializers import ChangeResultSerializer


class RenameSerializer(serializers.Serializer[None]):
    to = serializers.CharField(max_length=200)
    path = serializers.CharField(default="", allow_blank=True, max_length=4096, help_text="PATH or PATH:LINE.")
    rename_files = serializers.BooleanField(default=True)
    include = serializers.ListField(
        child=serializers.ChoiceField([place.value for place in REASONS]),
        default=list,
        help_text="Other kinds of match to rewrite too.",
    )

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # Python reserves the field's name.
        return {"from": serializers.CharField(max_length=500, help_text="May be qualified."), **super().get_fields()}


class RefactorSerializer(serializers.Serializer[None]):
    repository = serializers.CharField()
    instruction = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    exclude = serializers.ListField(child=serializers.CharField(), default=list, help_text="Paths to leave alone.")
    rename = RenameSerializer(required=False, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs.get("instruction")) == bool(attrs.get("rename")):
            raise serializers.ValidationError("Give either `instruction`, or `rename` with `from` and `to`.")
        if attrs.get("rename") and attrs["exclude"]:
            raise serializers.ValidationError("A rename must reach every use, so it takes no `exclude`.")
        return attrs


class AffectedFileSerializer(serializers.Serializer[None]):
    path = serializers.CharField()
    kind = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField(), required=False)
    may_send = serializers.BooleanField(required=False)


class MissedReferenceSerializer(serializers.Serializer[None]):
    path = serializers.CharField()
    line = serializers.IntegerField()
    reason = serializers.CharField()


class RefactorResultSerializer(ChangeResultSerializer):
    affected_files = AffectedFileSerializer(many=True)
    missed_references = MissedReferenceSerializer(many=True)


class RefactorView(ApiView):
    @extend_schema(request=RefactorSerializer, responses={200: RefactorResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(RefactorSerializer)
        repository, names = access_repository(self.member, body["repository"]), body.get("rename")
        asked = (
            Rename(names["from"], names["to"], names["path"], names["rename_files"]) if names else body["instruction"]
        )
        choices = {"ticks": Selection(places=names["include"])} if names else {"left_out": body["exclude"]}
        return JobResponse(start_refactoring(repository=repository, actor=self.member, request=asked, **choices))


urlpatterns = [path("ai/dev-agent/refactor", RefactorView.as_view())]
