from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from quad.api.base import ApiView
from quad.core.errors import InvalidInput
from quad.models import Role
from quality.simplifier import Refused, simplify
from quality.simplifier.messages import Simplification, SimplificationAnswer


class SimplifyView(ApiView):
    need = Role.VIEWER  # It reads nothing, changes nothing and costs nothing.

    @extend_schema(request=Simplification, responses=SimplificationAnswer)
    def post(self, request: Request) -> Response:
        try:
            return Response(simplify(request.data))
        except Refused as refusal:
            raise InvalidInput(str(refusal)) from None


urlpatterns = [path("quality/simplify", SimplifyView.as_view()), path("", include("quality.review.api"))]
