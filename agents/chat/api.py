from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.chat.models import Conversation
from agents.chat.tasks import send_message
from agents.chat.threads import access_conversation
from agents.gateway.activities import Tier
from gitops.repositories.access import access_repository
from quad.api.base import ApiView
from quad.api.long_polling import AcceptedSerializer, JobResponse
from quad.core.errors import InvalidInput
from quality.review.serializers import ChangeResultSerializer
from tickets.selectors.access import access_ticket

_OPTIONAL: dict[str, Any] = {"default": None, "allow_null": True}


class ChatSerializer(serializers.Serializer[None]):
    repository = serializers.CharField(help_text="Not needed with a conversation or a ticket.", **_OPTIONAL)
    message = serializers.CharField()
    conversation_id = serializers.UUIDField(**_OPTIONAL)
    ticket_id = serializers.CharField(help_text="An id or a key.", **_OPTIONAL)
    tier = serializers.ChoiceField(Tier.values, help_text="For this message only.", **_OPTIONAL)


class ChatResultSerializer(serializers.Serializer[None]):
    conversation_id = serializers.UUIDField()
    message_id = serializers.UUIDField()
    url = serializers.CharField()
    content = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Each mentioned file that was not sent.")
    tier = serializers.ChoiceField(Tier.values)
    model = serializers.CharField()
    operation_id = serializers.IntegerField()
    is_cut_off = serializers.BooleanField()
    cost_usd = serializers.FloatField()
    change_id = serializers.UUIDField(allow_null=True, help_text="What to give as `message_id` to approve the change.")
    change = ChangeResultSerializer(allow_null=True)


class ChatView(ApiView):
    @extend_schema(request=ChatSerializer, responses={200: ChatResultSerializer, 202: AcceptedSerializer})
    def post(self, request: Request) -> Response:
        body = self.read(ChatSerializer)
        conversation, tier = self.find_conversation(body), Tier(body["tier"]) if body["tier"] else None
        _, answer = send_message(conversation=conversation, actor=self.member, text=body["message"], tier=tier)
        assert answer.job is not None
        return JobResponse(answer.job)

    def find_conversation(self, body: dict[str, Any]) -> Conversation:
        repository = access_repository(self.member, body["repository"]) if body["repository"] else None
        ticket = access_ticket(self.member, body["ticket_id"]) if body["ticket_id"] else None
        if body["conversation_id"]:
            conversation = access_conversation(self.member, body["conversation_id"])
            if repository not in (None, conversation.repository) or ticket not in (None, conversation.ticket):
                about = conversation.ticket or conversation.repository
                raise InvalidInput(f"That conversation is about {about}. Leave out conversation_id to start another.")
            return conversation
        if repository := repository or (ticket.repository if ticket else None):
            return Conversation(repository=repository, ticket=ticket)
        raise InvalidInput("repository: Name one, or give a conversation_id or a ticket_id.")


urlpatterns = [path("ai/chat", ChatView.as_view())]
