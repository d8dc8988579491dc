import json

from tests.platforms.server import Platform, ago

CHAT = {"id": -1001234567890, "type": "supergroup", "username": "Our_Group"}
ADMIN_CHAT = {"id": -1009876543210, "type": "supergroup"}
ADMIN, MEMBER = 11, 12


def error(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return code, body | ({"parameters": parameters} if parameters else {})


class Telegram(Platform):
    platform, token, target = "telegram", "7001:AAMockSecret_0123456789", "t.me/our_group"

    def __init__(self, kind="chats"):
        super().__init__(kind)
        self.pending, self.next_update = [], 5000
        self.privacy, self.status, self.webhook = True, "administrator", ""
        self.sent, self.deleted = [], []

    def sink(self, **changes):
        own = {"chat": str(ADMIN_CHAT["id"]), "token": self.token, "api_url": self.url}
        return {"type": "telegram"} | own | changes

    def action(self, **changes):
        own = {"channels": [str(CHAT["id"])], "token": self.token, "api_url": self.url}
        return {"platform": "telegram"} | own | changes

    def press(self, message, caption, person=ADMIN, **changes):
        [keys] = message["reply_markup"]["inline_keyboard"]
        [data] = [key["callback_data"] for key in keys if caption in key["text"]]
        query = {"id": "1", "from": {"id": person}, "data": data, "message": message | changes}
        with self.lock:
            self.pending.append({"update_id": self.next_update, "callback_query": query})
            self.next_update += 1

    def _send(self, query):
        units = len(query["text"].encode("utf-16-le")) // 2
        message = query | {"message_id": next(self.ids), "chat": ADMIN_CHAT}
        message |= {
            key: json.loads(query[key]) for key in ("reply_markup", "entities") if query.get(key)
        }
        if units > 4096 or any(
            e["offset"] + e["length"] > units for e in message.get("entities", ())
        ):
            return error(400, "Bad Request: message is too long")
        for key in message.get("reply_markup", {}).get("inline_keyboard", [[]])[0]:
            assert len(key["callback_data"].encode()) <= 64
        self.sent.append(message)
        return 200, {"ok": True, "result": message}

    def post(self, text, age=0, kind="message", **fields):
        message = {"message_id": next(self.ids), "date": ago(age), "chat": CHAT}
        message |= {"from": {"id": 4242, "first_name": "Person"}} | ({"text": text} if text else {})
        with self.lock:
            self.pending.append({"update_id": self.next_update, kind: message | fields})
            self.next_update += 1
        return str((message | fields)["message_id"])

    def pin_an_old_one(self):
        self.post("", kind="my_chat_member")

    def edit(self, id_, text):
        self.post(text, kind="edited_message", message_id=int(id_))

    def answer(self, path, query, _headers):
        bot, _, method = path.partition("/")
        if bot != f"bot{self.token}":
            return error(401, "Unauthorized")
        if method == "sendMessage":
            return self._send(query)
        if method == "deleteMessage":
            self.deleted.append((query["chat_id"], query["message_id"]))
        if method == "getChatMember" and query["user_id"] == str(MEMBER):
            return 200, {"ok": True, "result": {"status": "member"}}
        if method == "getChat" and query["chat_id"] != "@our_group":
            return error(400, "Bad Request: chat not found")
        if method == "getUpdates":
            # Asking for an offset confirms, for good, everything below it. One far off is ignored.
            if (offset := int(query.get("offset", 0))) <= self.next_update:
                self.pending = [each for each in self.pending if each["update_id"] >= offset]
            return 200, {"ok": True, "result": self.pending[:100]}
        results = {
            "getMe": {
                "id": 7001,
                "username": "a_bot",
                "can_read_all_group_messages": not self.privacy,
            },
            "getWebhookInfo": {"url": self.webhook},
            **dict.fromkeys(
                ("deleteMessage", "answerCallbackQuery", "editMessageReplyMarkup"), True
            ),
            "getChat": CHAT,
            "getChatMember": {"status": self.status, "can_delete_messages": False},
        }
        return 200, {"ok": True, "result": results[method]}
