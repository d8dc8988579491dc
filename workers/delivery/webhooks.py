"""Alerts as signed webhooks, by the Standard Webhooks convention."""

import base64
import hmac
import json
import math
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

import httpx
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from elek.core.alert_settings import WebhookSink
from elek.core.errors import DeliveryError
from elek.core.secrets import keep_secret
from elek.core.store.outbox import Delivery
from elek.workers.delivery.courier import Parcel

_TIMEOUT = 15
_GONE = 410


def signature(keys: Sequence[bytes], id_: str, timestamp: int, body: bytes) -> str:
    signed = f"{id_}.{timestamp}.".encode() + body
    return " ".join(
        f"v1,{base64.b64encode(hmac.digest(k, signed, 'sha256')).decode()}" for k in keys
    )


class WebhookOutlet:
    """Its errors never show the address, which may itself be a secret."""

    def __init__(self, sink: WebhookSink) -> None:
        self._url, self._keys = str(sink.url), sink.keys()
        keep_secret(self._url)
        self._client = httpx.Client(timeout=_TIMEOUT)

    def pack(self, due: Sequence[Delivery]) -> Iterator[Parcel]:
        return (Parcel([each], partial(self._send, each)) for each in due)

    def _send(self, delivery: Delivery) -> None:
        event = {
            "type": f"elek.alert.{delivery.alert.kind}",
            "timestamp": datetime.fromtimestamp(delivery.made, UTC).isoformat(),
            "data": delivery.alert.model_dump(mode="json"),
        }
        body, now = json.dumps(event, ensure_ascii=False).encode(), int(time.time())
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.alert_id,
            "webhook-timestamp": str(now),
            "webhook-signature": signature(self._keys, delivery.alert_id, now, body),
        }
        try:
            # The answer's body is not read: it could be endless.
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                if response.is_success:
                    return
        except httpx.HTTPError as error:
            raise DeliveryError(f"no answer ({type(error).__name__})") from None
        if response.status_code == _GONE:
            raise DeliveryError("HTTP 410, so it is off until elek is restarted", pause=math.inf)
        raise DeliveryError(f"HTTP {response.status_code}", pause=_asked_pause(response))

    def close(self) -> None:
        self._client.close()


def _asked_pause(response: httpx.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("retry-after", "0"))
    except InvalidHeader:
        return 0
