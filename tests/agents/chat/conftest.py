import pytest


@pytest.fixture
def say(api, model, repository):
    """Send a message through the API. Each one continues the thread of the one before."""
    thread = {}

    def say(message, **more):
        data = api.post("/api/ai/chat", repository="shop", message=message, **thread | more)
        thread["conversation_id"] = data["conversation_id"]
        return data

    return say
