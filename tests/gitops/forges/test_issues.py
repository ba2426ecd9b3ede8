"""Issues, on every forge."""

import pytest

from gitops.forges import forge_for
from quad.core.errors import TooLarge

pytestmark = pytest.mark.slow

PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(2000)


def test_a_comment_on_a_new_page_is_seen_although_the_earlier_pages_have_not_changed(gitlab, connect_hosted):
    forge, number = forge_for(connect_hosted(gitlab)), gitlab.open_issue("A bug")
    for count in range(1, 8):
        gitlab.comment_on_issue(number, "One more")
        assert len(forge.list_comments(number)) == count
    assert any(request.was_unchanged for request in gitlab.requests if request.path.endswith("/notes"))


def test_labels_comments_and_images(hosted, connect_hosted):
    forge, writer = forge_for(connect_hosted(hosted)), hosted.new_account()
    number = hosted.open_issue("A bug", "![elsewhere](http://127.0.0.1:9/attachments/a.png)", ["bug"])
    for labels in (["bug", "quad"], ["bug"], ["bug", "quad"]):
        hosted.edit_issue(number, labels=labels, by=writer)
    events = forge.list_label_events(number)
    assert [(event.label, event.author) for event in events] == [("bug", "acme"), ("quad", writer), ("quad", writer)]
    assert len({event.forge_id for event in events}) == 3
    assert forge.list_label_events(number) == events

    asked = hosted.comment_on_issue(number, "/quad", by=writer)
    forge.comment_on_issue(number, "On it.")
    first, second = forge.list_comments(number)
    assert (first.forge_id, first.author, first.body, first.is_own) == (str(asked), writer, "/quad", False)
    assert (second.body, second.is_own) == ("On it.", True)

    link = hosted.attach_image(number, PICTURE)
    [image] = forge.list_images(number)
    assert (image.link, image.name[-4:]) == (link, ".png")
    assert forge.download_image(image, len(PICTURE)) == PICTURE
    with pytest.raises(TooLarge):
        forge.download_image(image, len(PICTURE) - 1)
    link = hosted.attach_image(number, PICTURE[:50], comment_id=asked)
    [image] = forge.list_images(number, first.forge_id)
    assert (image.link, forge.download_image(image, 50)) == (link, PICTURE[:50])
