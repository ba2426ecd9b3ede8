from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gitops.repositories.access import access_repository
from quad.api.base import ApiView
from quad.core.errors import InvalidInput
from quad.core.text import storable
from quad.models import User
from tickets.models import Ticket
from tickets.selectors.access import access_ticket
from tickets.services import create_subtask, create_ticket, update_ticket


class TicketSerializer(serializers.ModelSerializer[Ticket]):
    repository = serializers.CharField()
    assignee = serializers.EmailField(source="assignee.email", required=False, allow_null=True)
    parent = serializers.CharField(required=False, allow_null=True, help_text="A key. Read only after creation.")  # type: ignore[assignment]
    description = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    part_of = serializers.CharField(read_only=True, allow_null=True, help_text="The key of an imported parent.")
    subtasks = serializers.SerializerMethodField()

    class Meta:
        model = Ticket
        fields = [
            "id",
            "key",
            "repository",
            "parent",
            "title",
            "description",
            "ticket_type",
            "priority",
            "status",
            "assignee",
            "labels",
            "original_key",
            "original_url",
            "part_of",
            "complexity",
            "estimated_hours",
            "layers",
            "suggested_files",
            "order",
            "subtasks",
            "created_at",
            "updated_at",
        ]
        read_only_fields = ["estimated_hours"]

    @extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/Ticket"}})
    def get_subtasks(self, ticket: Ticket) -> Any:
        return [] if ticket.parent_id else TicketSerializer(ticket.subtasks.all(), many=True).data


class TicketApiView(ApiView):
    serializer_class = TicketSerializer

    def read_fields(self, *, partial: bool) -> dict[str, Any]:
        fields = self.read(TicketSerializer, partial=partial)
        if "repository" in fields:
            fields["repository"] = access_repository(self.member, fields["repository"])
        if "assignee" in fields:
            fields["assignee"] = self.find_member(fields["assignee"]["email"])
        return fields

    def find_member(self, email: str | None) -> User | None:
        if email is None:
            return None
        member = self.member.organization.memberships.filter(user__email=User.normalize_username(email)).first()
        if member is None:
            raise InvalidInput(f"assignee: {email} is not a member of your organization.")
        return member.user


class TicketsView(TicketApiView):
    def get_queryset(self) -> QuerySet[Ticket]:
        tickets = self.member.organization.tickets.filter(parent=None).order_by("id")
        if name := self.request.query_params.get("repository"):
            tickets = tickets.filter(repository=access_repository(self.member, storable(name)))
        if status := self.request.query_params.get("status"):
            tickets = tickets.filter(status=storable(status))
        related = ("repository", "assignee", "part_of")
        return tickets.select_related(*related).prefetch_related(*(f"subtasks__{name}" for name in related))

    @extend_schema(
        operation_id="tickets_list",
        parameters=[OpenApiParameter("repository"), OpenApiParameter("status")],
        responses=TicketSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        return self.get_paginated_response(
            TicketSerializer(self.paginate_queryset(self.get_queryset()), many=True).data
        )

    @extend_schema(responses={201: TicketSerializer})
    def post(self, request: Request) -> Response:
        fields = self.read_fields(partial=False)
        repository, parent = fields.pop("repository"), fields.pop("parent", None)
        if parent:
            ticket = create_subtask(parent=access_ticket(self.member, parent), actor=self.member, **fields)
        else:
            ticket = create_ticket(repository=repository, actor=self.member, **fields)
        return Response(TicketSerializer(ticket).data, 201)


class TicketView(TicketApiView):
    def get(self, request: Request, key: str) -> Response:
        return Response(TicketSerializer(access_ticket(self.member, key)).data)

    def patch(self, request: Request, key: str) -> Response:
        ticket, fields = access_ticket(self.member, key), self.read_fields(partial=True)
        fields.pop("parent", None)
        return Response(TicketSerializer(update_ticket(ticket=ticket, actor=self.member, **fields)).data)


urlpatterns = [path("tickets", TicketsView.as_view()), path("tickets/<str:key>", TicketView.as_view())]
