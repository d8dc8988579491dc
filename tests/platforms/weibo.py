from datetime import datetime, timedelta, timezone

from tests.platforms.server import YEAR, Platform, ago

NOTHING = 200, {"ok": 0, "msg": "这里还没有内容", "data": {"cards": []}}
LOGIN = 200, {"ok": -100, "url": "https://passport.weibo.example/login"}
PAGE = 40


class Weibo(Platform):
    platform, token = "weibo", "SUB=MockCookie0123456789; MLOGIN=1"

    def __init__(self, kind="searches"):
        super().__init__(kind)
        self.target = {"searches": "天气 & 交通", "users": "555", "posts": "999"}[kind]
        self.statuses, self.comments, self.long_texts = [], {}, {}

    def _object(self, text, age):
        created = datetime.fromtimestamp(ago(age), timezone(timedelta(hours=8)))
        fields = {"id": str(next(self.ids)), "text": text, "user": {"id": 4242}}
        return fields | {"created_at": f"{created:%a %b %d %H:%M:%S %z %Y}"}

    def post(self, text, age=0, **fields):
        if self.kind == "posts":
            return self.comment("999", text)
        self.statuses.insert(0, self._object(text, age) | fields)
        return self.statuses[0]["id"]

    def comment(self, post, text):
        self.comments.setdefault(post, []).append(self._object(text, 0) | {"comments": False})
        return self.comments[post][-1]["id"]

    def pin_an_old_one(self):
        if self.kind == "users":
            self.post("", age=YEAR, isTop=1)

    def edit(self, id_, text):
        for item in self.statuses + self.comments.get("999", []):
            item["text"] = text if item["id"] == id_ else item["text"]

    def answer(self, path, query, headers):
        if headers["Cookie"] != self.token:
            return LOGIN
        if path == "statuses/extend":
            text = self.long_texts.get(query["id"])
            return 200, {"ok": 1, "data": {"longTextContent": text}} if text else {
                "ok": 0,
                "msg": "无权限",
            }
        if path == "comments/hotflow":
            start, comments = int(query.get("max_id", 0)), self.comments.get(query["id"], [])
            assert query["max_id_type"] == ("1" if start else "0")
            following = {
                "max_id": start + PAGE if comments[start + PAGE :] else 0,
                "max_id_type": 1,
            }
            page = {"ok": 1, "data": {"data": comments[start : start + PAGE]} | following}
            return (200, page) if comments else NOTHING
        assert query["containerid"] in (f"100103type=61&q={self.target}", f"107603{self.target}")
        start = int(query.get("since_id", (int(query.get("page", 1)) - 1) * PAGE))
        statuses = sorted(self.statuses, key=lambda status: not status.get("isTop"))
        cards = [
            {
                "card_type": 9,
                "mblog": each | {"comments_count": len(self.comments.get(each["id"], []))},
            }
            for each in statuses[start : start + PAGE]
        ]
        more = start + PAGE if statuses[start + PAGE :] else None
        grouped = [{"card_type": 4}, *cards[:1], {"card_type": 11, "card_group": cards[1:]}]
        data = {"cards": grouped, "cardlistInfo": {"page": more, "since_id": more}}
        return (200, {"ok": 1, "data": data}) if cards else NOTHING
