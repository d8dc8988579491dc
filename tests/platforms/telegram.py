from tests.platforms.server import Platform, ago

CHAT = {"id": -1001234567890, "type": "supergroup", "username": "Our_Group"}


def error(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return code, body | ({"parameters": parameters} if parameters else {})


class Telegram(Platform):
    platform, token, target = "telegram", "7001:AAMockSecret_0123456789", "t.me/our_group"

    def __init__(self, kind="chats"):
        super().__init__(kind)
        self.pending, self.next_update = [], 5000
        self.privacy, self.status, self.webhook = True, "administrator", ""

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
            "getChat": CHAT,
            "getChatMember": {"status": self.status, "can_delete_messages": False},
        }
        return 200, {"ok": True, "result": results[method]}
