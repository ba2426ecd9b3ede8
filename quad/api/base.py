from typing import Any, cast

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from quad.accounts.models import ApiToken, Membership, Role


class ApiView(GenericAPIView[Any]):
    need = Role.DEVELOPER  # For every method but GET, which anyone in the organization may use.

    @property
    def member(self) -> Membership:
        return cast(ApiToken, self.request.auth).member

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            self.member.require(self.need)
        # The JSON parser reads the stream directly, past Django's own check.
        length = request.headers.get("Content-Length", "")
        is_json = JSONParser in self.parser_classes
        if is_json and length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig

    def read(self, serializer_class: type[Serializer[Any]], **options: Any) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data, **options)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)
