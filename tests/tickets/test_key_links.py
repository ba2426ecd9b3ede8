from gitops.models import Change, PullRequest
from tests.support.replies import APPROVE, FIX_SHIPPING, IMPLEMENT, diff
from tickets.services import create_ticket


def test_a_key_is_a_link_in_a_review_a_pull_request_and_a_chat(ticket, teammate, api_as, model, client_as):
    api = api_as(teammate)
    create_ticket(repository=ticket.repository, actor=teammate, title="Tax & <duty>")
    text = "这也修复了SHOP-2的问题, but not SHOP-9 or `SHOP-2`."
    model.reply("implement", diff(FIX_SHIPPING, explanation=text))
    model.reply("chat", text)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    thread = api.post("/api/ai/chat", repository="shop", message="What else does it fix?")["conversation_id"]

    pages = [one.get_absolute_url() for one in (Change.objects.get(), PullRequest.objects.get())]
    for url in (*pages, f"/o/acme/chat/{thread}"):
        page = client_as(teammate).get(url).text
        assert page.count('<a href="/o/acme/tickets/SHOP-2" title="Tax &amp; &lt;duty&gt;"') == 1, url
        assert "tickets/SHOP-9" not in page
