"""The OpenAPI description is complete enough to generate a client from, and the answers fit it."""

import pytest
from jsonschema import Draft7Validator

from tests.gitops.forges.test_octokit import as_json_schema
from tests.support.replies import ANALYZE, APPROVE, IMPLEMENT, THE_FIX, analysis


@pytest.fixture
def schema(client, db):
    return client.get("/api/schema").json()


def test_no_answer_has_a_field_of_unknown_shape(schema):
    def is_shapeless(field):
        field = field.get("items", field)
        return not {"$ref", "allOf", "oneOf", "anyOf", "type"} & field.keys() or field.get("additionalProperties") == {}

    shapeless = {
        f"{name}.{key}"
        for name, component in schema["components"]["schemas"].items()
        for key, field in component.get("properties", {}).items()
        if is_shapeless(field)
    }
    assert shapeless == {"Job.result"}  # It is the answer of whichever call started the job.


def test_the_main_answers_fit_their_description(schema, api, model, ticket):
    model.reply("analyze", analysis())
    model.reply("implement", THE_FIX)
    answers = {path: api.post(path, ticket_id=ticket.key) for path in (ANALYZE, IMPLEMENT)}
    answers[APPROVE] = api.post(APPROVE, message_id=answers[IMPLEMENT]["message_id"], create_pr=True)
    described = as_json_schema(schema)
    for path, data in answers.items():
        answer = described["paths"][path]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
        Draft7Validator(answer | {"components": described["components"]}).validate({"success": True, "data": data})
