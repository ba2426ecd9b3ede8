import json

from django.test import Client

from quad.accounts.tokens import create_token


class Api:
    def __init__(self, member):
        self.token = create_token(actor=member, name="Tests")

    def send(self, method, path, body=None, **headers):
        headers["Authorization"] = f"Bearer {self.token}"
        data = "" if body is None else json.dumps(body, default=str)
        return Client().generic(method, path, data, "application/json", headers=headers)

    def call(self, method, path, body=None):
        """The data of a call that must succeed."""
        response = self.send(method, path, body)
        assert response.status_code in (200, 201), response.content
        assert response.json()["success"] is True
        return response.json()["data"]

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, /, **body):
        return self.call("POST", path, body)

    def refusal(self, status, path, /, method="POST", **body):
        """The error of a call that must fail with this status."""
        response = self.send(method, path, body or None)
        assert response.status_code == status, response.content
        assert response.json()["success"] is False
        return response.json()["error"]
