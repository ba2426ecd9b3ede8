"""A change and its evidence, as the OpenAPI description has them."""

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FloatField, IntegerField, ListField

from quality.evidence.verdicts import CheckStatus, Verdict
from quality.gates import removals
from quality.gates.reports import Status
from quality.validation import findings

Serializer = serializers.Serializer[None]


class TokensUsedSerializer(Serializer):
    input = IntegerField()
    output = IntegerField()


class GateSerializer(Serializer):
    name = CharField()
    status = ChoiceField(list(map(str, Status)))
    reasons = ListField(child=CharField())


class PaidResultSerializer(Serializer):
    tokens_used = TokensUsedSerializer()
    cost_usd = FloatField()
    gates = GateSerializer(many=True)


class HunkSerializer(Serializer):
    startLine = IntegerField()
    endLine = IntegerField()
    oldContent = CharField()
    newContent = CharField()


class FileEditSerializer(Serializer):
    path = CharField()
    action = ChoiceField(["CREATE", "MODIFY", "DELETE", "RENAME"])
    newPath = CharField(required=False)
    content = CharField(required=False)
    hunks = HunkSerializer(many=True, required=False)


class StructuredDiffSerializer(Serializer):
    """It also repeats whatever else the model claimed, such as its decisions."""

    files = FileEditSerializer(many=True)
    explanation = CharField()
    validation_steps = ListField(child=CharField())


class TestCountsSerializer(Serializer):
    passed = IntegerField()
    failed = IntegerField()
    skipped = IntegerField()


class TestFailureSerializer(Serializer):
    name = CharField()
    message = CharField()
    file = CharField()


class BlockerSerializer(Serializer):
    suite = CharField()
    name = CharField()
    cause = CharField()


class CheckResultSerializer(Serializer):
    suite = CharField()
    name = CharField()
    command = CharField()
    status = ChoiceField([status.value for status in CheckStatus])
    summary = CharField()


class OmissionSerializer(Serializer):
    path = CharField()
    reason = CharField()


class TestRunSerializer(Serializer):
    suite = CharField()
    purpose = CharField()
    command = CharField()
    result = CharField()


class EvidenceSerializer(Serializer):
    verdict = ChoiceField(Verdict.choices)
    tree = CharField()
    base_tree = CharField()
    reason = CharField()
    summary = CharField()
    before = TestCountsSerializer(allow_null=True)
    after = TestCountsSerializer(allow_null=True)
    proofs = ListField(child=CharField(), help_text="The tests that pass only with the change.")
    failures = TestFailureSerializer(many=True)
    checks = CheckResultSerializer(many=True)
    alterations = ListField(child=CharField())
    already_failing = ListField(child=CharField())
    flaky = ListField(child=CharField())
    blockers = BlockerSerializer(many=True, help_text="What does not work on the base, and keeps it at not_run.")
    left_out = OmissionSerializer(many=True)
    coverage_percent = FloatField(allow_null=True)
    awaits_setup = BooleanField()
    sandboxed = BooleanField()
    runs = TestRunSerializer(many=True)
    attempts = IntegerField()
    flags_between_attempts = ListField(child=CharField())


class FindingSerializer(Serializer):
    path = CharField()
    line = IntegerField()
    side = CharField(help_text="`old` or `new`.")
    kind = ChoiceField(list(map(str, findings.Kind)))
    message = CharField()


class RemovalSerializer(Serializer):
    path = CharField()
    kind = ChoiceField(list(map(str, removals.Kind)))


class ChangeResultSerializer(PaidResultSerializer):
    message_id = serializers.UUIDField()
    url = CharField()
    state = CharField()
    revision = IntegerField()
    is_recorded = BooleanField()
    suggestion = StructuredDiffSerializer()
    evidence = EvidenceSerializer()
    findings = FindingSerializer(many=True)
    removals = RemovalSerializer(many=True, help_text="What approval must acknowledge.")
