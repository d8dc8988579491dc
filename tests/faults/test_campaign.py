"""A short campaign of each kind. `make faults` runs the whole."""

import pytest

from tests.faults.campaign import Campaign

SHORT = {
    True: [
        "kill -9 of worker 1",
        "kill -9 of alerts",
        "kill -9 of trends",
        "a crash of Kafka",
        "a crash of PostgreSQL",
        "garbage in the cache",
        "a webhook that fails",
        "a corrupt bundle",
    ],
    False: ["kill -9 of run", "a full disk under run", "a webhook that fails", "a model swap"],
}


@pytest.mark.parametrize("broker", SHORT, ids=["with a broker", "elek run"])
def test_nothing_is_lost(local_services, light_bundle, tmp_path, monkeypatch, broker):
    monkeypatch.delenv("ELEK_HOME")
    campaign = Campaign(tmp_path, light_bundle, posts=3000, seed=1, broker=broker, outage=2)
    assert set(campaign.run(SHORT[broker]).values()) == {0}
    assert campaign.problems == []
