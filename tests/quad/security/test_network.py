import socket

from quad.security.addresses import require_public_address


def test_checked_addresses_are_returned_once_each_in_order(monkeypatch):
    answers = [("2606:2800:220:1::1", 0, 0, 0), ("93.184.216.34", 0), ("93.184.216.34", 0)]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", answer) for answer in answers])
    assert require_public_address("https://forge.test/api") == ["2606:2800:220:1::1", "93.184.216.34"]
