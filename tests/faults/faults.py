"""Each fault is a function of the campaign. It returns once the fault has been lifted."""

import resource
import shutil
import signal
import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import redis

from tests.faults.role import PACE


def _kill(name, campaign):
    campaign.roles[name].process.kill()


@contextmanager
def _stopped(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def _suspend(name, campaign):
    with _stopped(campaign.roles[name].process):
        time.sleep(14)  # Longer than Kafka's session.


def _fill_disk(name, campaign):
    """Every write to a file fails."""
    limit = partial(resource.prlimit, campaign.roles[name].process.pid, resource.RLIMIT_FSIZE)
    with suppress(ProcessLookupError):
        _, most = limit()
        limit((0, most))
        time.sleep(8)
        limit((most, most))


def _restart(name, campaign):
    campaign.servers[name].kill()
    time.sleep(5)
    campaign.servers[name].start()


def _hang_redis(campaign):
    with _stopped(campaign.servers["Redis"].process):
        time.sleep(12)


def _garble_cache(campaign):
    with redis.Redis.from_url(campaign.servers["Redis"].url) as client:
        if keys := client.keys():
            client.mset({key: campaign.chance.randbytes(30) for key in keys})


def _join_and_leave(campaign):
    third = campaign.start("third worker", "worker")
    time.sleep(10)
    third.end(gently=True)
    del campaign.roles[third.name]


@contextmanager
def _paced(campaign, seconds_a_post):
    (campaign.folder / PACE).write_text(str(seconds_a_post))
    try:
        yield
    finally:
        (campaign.folder / PACE).unlink()


def _score_slowly(campaign):
    with _paced(campaign, 8):
        time.sleep(18)


def _overload(campaign):
    """Two workers are held to 50 posts a second each, and get ten times that."""

    def memory():
        workers = [campaign.roles[f"worker {number}"].process for number in (1, 2)]
        return max(psutil.Process(each.pid).memory_info().rss for each in workers) >> 20

    campaign.settle()
    with _paced(campaign, 0.02), campaign.rate(1000):
        before = memory()
        time.sleep(20)
        lag, grown = campaign.lag(), memory() - before
    campaign.expect(lag > 1000 and grown < 50, "under overload the lag must grow, and memory not")
    return f"lag {lag:,}, memory +{grown} MB"


def _webhook(mood, campaign):
    campaign.receiver.mood = mood
    time.sleep(campaign.outage)
    campaign.receiver.mood = "well"


def _swap_model(campaign):
    campaign.promote("swapped")
    time.sleep(6)


def _corrupt_bundle(campaign):
    """The new version is damaged before any role can read it. Then each must start beside it."""
    with campaign.all_suspended():
        bundle = campaign.promote("corrupt")
        shutil.copy(bundle.folder / "manifest.json", bundle.folder / "svm-rf.safetensors")
    time.sleep(3)
    for role in campaign.roles.values():
        role.process.kill()


def of(roles, servers):
    """By name, for a campaign with these roles and servers."""
    faults = {}
    for name in roles:
        faults[f"kill -9 of {name}"] = partial(_kill, name)
        faults[f"SIGSTOP of {name}"] = partial(_suspend, name)
    faults |= {f"a crash of {name}": partial(_restart, name) for name in servers}
    writer = "alerts" if servers else "run"
    faults |= {
        f"a full disk under {writer}": partial(_fill_disk, writer),
        "a webhook that hangs": partial(_webhook, "hanging"),
        "a webhook that fails": partial(_webhook, "failing"),
        "a model swap": _swap_model,
        "a corrupt bundle": _corrupt_bundle,
        "scoring slower than the poll interval": _score_slowly,
    }
    if servers:
        faults |= {
            "a Redis that hangs": _hang_redis,
            "garbage in the cache": _garble_cache,
            "a worker joins and leaves": _join_and_leave,
            "ten times the capacity": _overload,
        }
    return faults
