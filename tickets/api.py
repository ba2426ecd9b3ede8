from base64 import b64encode
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from gitops.repositories.access import access_repository
from quad.api.base import ApiView
from quad.api.uploads import limited_by
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import one_line, storable
from quad.models import User
from tickets.filters import UNASSIGNED
from tickets.models import Attachment, Ticket
from tickets.selectors.access import access_attachment, access_ticket
from tickets.selectors.labels import label_counts, spellings_of
from tickets.selectors.lists import matching_with_subtasks
from tickets.services import (
    attach_uploads,
    create_subtask,
    create_ticket,
    delete_attachment,
    delete_ticket,
    locked,
    update_ticket,
)
from tickets.services.attachments import require_room_for_one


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
            "is_archived",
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


@extend_schema_field(
    {
        "type": "object",
        "properties": {
            **{
                name: {"type": "string"}
                for name in ("repository", "title", "description", "ticket_type", "priority", "status")
            },
            "assignee": {"type": "string", "nullable": True},
            "labels": {"type": "array", "items": {"type": "string"}},
            "is_archived": {"type": "boolean"},
        },
    }
)
class ExpectedFields(serializers.DictField):
    """Not validated as a ticket's are, since they are only compared."""


class TicketEditSerializer(TicketSerializer):
    expected = ExpectedFields(help_text="Fields as you read them. One that has changed since is not overwritten.")

    class Meta(TicketSerializer.Meta):
        fields = [*TicketSerializer.Meta.fields, "expected"]


class TicketApiView(ApiView):
    serializer_class = TicketSerializer

    def read_fields(self, serializer_class: type[TicketSerializer], **options: Any) -> dict[str, Any]:
        fields = self.read(serializer_class, **options)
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
        organization, query = self.member.organization, self.request.query_params
        is_archived = serializers.BooleanField().to_internal_value(query.get("archived") or False)
        tickets = organization.tickets.filter(parent=None, is_archived=is_archived).order_by("id")
        if name := query.get("repository"):
            tickets = tickets.filter(repository=access_repository(self.member, storable(name)))
        if status := query.get("status"):
            tickets = tickets.filter(status=storable(status))
        if email := one_line(query.get("assignee", "")):
            tickets = tickets.filter(assignee=self.find_member(None if email == UNASSIGNED else email))
        if label := one_line(query.get("label", "")):
            tickets = tickets.filter(labels__overlap=spellings_of(label, label_counts(organization)))
        if search := one_line(query.get("q", "")):
            tickets = tickets.filter(matching_with_subtasks(search, organization))
        related = ("repository", "assignee", "part_of")
        return tickets.select_related(*related).prefetch_related(*(f"subtasks__{name}" for name in related))

    @extend_schema(
        operation_id="tickets_list",
        parameters=[
            *map(OpenApiParameter, ("repository", "status", "assignee", "label", "q")),
            OpenApiParameter("archived", bool),
        ],
        responses=TicketSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        return self.get_paginated_response(
            TicketSerializer(self.paginate_queryset(self.get_queryset()), many=True).data
        )

    @extend_schema(responses={201: TicketSerializer})
    def post(self, request: Request) -> Response:
        fields = self.read_fields(TicketSerializer)
        repository, parent = fields.pop("repository"), fields.pop("parent", None)
        if parent:
            ticket = create_subtask(parent=access_ticket(self.member, parent), actor=self.member, **fields)
        else:
            ticket = create_ticket(repository=repository, actor=self.member, **fields)
        return Response(TicketSerializer(ticket).data, 201)


class TicketView(TicketApiView):
    def get(self, request: Request, key: str) -> Response:
        return Response(TicketSerializer(access_ticket(self.member, key)).data)

    def edited(self, ticket: Ticket, fields: dict[str, Any], expected: dict[str, Any]) -> dict[str, Any]:
        """As in the form: what the caller did not change is not written, and what both changed is a conflict."""
        sent, now = dict(self.request.data), TicketSerializer(ticket).data
        if unknown := sorted(expected.keys() - now.keys()):
            raise InvalidInput(f"expected: a ticket has no field {one_line(unknown[0])[:50]}.")
        edited = {name: value for name, value in fields.items() if name not in expected or expected[name] != sent[name]}
        if both := [name for name in edited if name in expected and now[name] not in (expected[name], sent[name])]:
            message = f"Someone else has changed {', '.join(both)} since you read {ticket.key}, so nothing was saved."
            raise Conflict(f"{message} Read it again.", code="edit_conflict")
        return edited

    @extend_schema(request=TicketEditSerializer)
    def patch(self, request: Request, key: str) -> Response:
        ticket, fields = access_ticket(self.member, key), self.read_fields(TicketEditSerializer, partial=True)
        fields.pop("parent", None)
        expected = fields.pop("expected", {})
        with locked(ticket):
            update_ticket(ticket=ticket, actor=self.member, **self.edited(ticket, fields, expected))
        return Response(TicketSerializer(ticket).data)

    @extend_schema(responses=TicketSerializer)
    def delete(self, request: Request, key: str) -> Response:
        ticket = access_ticket(self.member, key)
        as_it_was = TicketSerializer(ticket).data
        delete_ticket(ticket=ticket, actor=self.member)
        return Response(as_it_was)


class UploadSerializer(serializers.Serializer[None]):
    file = serializers.FileField()


class AttachmentSerializer(serializers.ModelSerializer[Attachment]):
    markdown = serializers.CharField(read_only=True, help_text="Shows the file in a description or a comment.")

    class Meta:
        model = Attachment
        fields = ["id", "name", "size", "media_type", "markdown", "created_at"]


class AttachmentWithContentSerializer(AttachmentSerializer):
    content = serializers.SerializerMethodField(help_text="In base64.")

    class Meta(AttachmentSerializer.Meta):
        fields = [*AttachmentSerializer.Meta.fields, "content"]

    def get_content(self, attachment: Attachment) -> str:
        return b64encode(attachment.content).decode()


class AttachmentsView(ApiView):
    parser_classes = [MultiPartParser]
    serializer_class = AttachmentSerializer

    @extend_schema(responses=AttachmentSerializer(many=True))
    def get(self, request: Request, key: str) -> Response:
        page = self.paginate_queryset(access_ticket(self.member, key).attachments.all())
        return self.get_paginated_response(AttachmentSerializer(page, many=True).data)

    @extend_schema(request=UploadSerializer, responses={201: AttachmentSerializer})
    def post(self, request: Request, key: str) -> Response:
        ticket, upload = access_ticket(self.member, key), self.read(UploadSerializer)["file"]
        if len(request.FILES.getlist("file")) > 1:
            raise InvalidInput("Send one file in each request.")
        (attachment,) = attach_uploads(ticket=ticket, actor=self.member, uploads=[upload])
        return Response(AttachmentSerializer(attachment).data, 201)


class AttachmentView(ApiView):
    serializer_class = AttachmentWithContentSerializer

    def get(self, request: Request, attachment_id: UUID) -> Response:
        return Response(AttachmentWithContentSerializer(access_attachment(self.member, attachment_id)).data)

    @extend_schema(responses=AttachmentSerializer)
    def delete(self, request: Request, attachment_id: UUID) -> Response:
        attachment = access_attachment(self.member, attachment_id)
        as_it_was = AttachmentSerializer(attachment).data
        delete_attachment(attachment=attachment, actor=self.member)
        return Response(as_it_was)


urlpatterns = [
    path("tickets", TicketsView.as_view()),
    path("tickets/<str:key>", TicketView.as_view()),
    path("tickets/<str:key>/attachments", limited_by(require_room_for_one)(AttachmentsView.as_view())),
    path("attachments/<uuid:attachment_id>", AttachmentView.as_view()),
]
