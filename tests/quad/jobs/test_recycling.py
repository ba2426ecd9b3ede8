from types import SimpleNamespace

import pytest
from django_q.conf import Conf

from quad.jobs import recycling


@pytest.mark.parametrize("has_served_a_person", [False, True])
def test_background_work_gives_its_memory_back_soon_unless_people_use_the_worker(monkeypatch, has_served_a_person):
    clock = SimpleNamespace(monotonic=lambda: 0)
    for name, value in (("time", clock), ("_keep_until", None), ("_serves_people", False)):
        monkeypatch.setattr(recycling, name, value)
    monkeypatch.setattr(Conf, "MAX_RSS", None)

    def is_recycled_at(seconds):
        clock.monotonic = lambda: seconds
        recycling.recycle_if_idle()
        return bool(Conf.MAX_RSS)

    recycling.record_activity(for_a_person=has_served_a_person)
    recycling.recycle_soon()
    recycling.record_activity(for_a_person=False)

    assert [is_recycled_at(seconds) for seconds in (29, 31, 601)] == [False, not has_served_a_person, True]
