from tests.platforms.server import YEAR, Platform, ago

OWNER = -77
LONG_POLL_KEY = "LongPollKey0123456789"


def error(code, token="none"):
    echo = [{"key": "access_token", "value": token}]
    return 200, {"error": {"error_code": code, "error_msg": "Refused", "request_params": echo}}


def _page(items, query, most=70):
    start = int(query.get("offset") or query.get("start_from") or 0)
    return items[start : start + min(int(query["count"]), most)], start


class Vk(Platform):
    platform, token = "vk", "vk1.a.MockToken0123456789"

    def __init__(self, kind="walls"):
        super().__init__(kind)
        self.target = "слово" if kind == "searches" else "https://vk.com/our_club"
        self.wall, self.comments, self.events = [], [], []
        self.enabled_events = [
            "wall_post_new",
            "wall_reply_new",
            "wall_reply_edit",
            "wall_reply_restore",
        ]

    def _object(self, text, age):
        return {"id": next(self.ids), "from_id": 4242, "date": ago(age), "text": text}

    def post(self, text, age=0):
        if self.kind == "communities":
            comment = self._object(text, age) | {"post_id": 1, "post_owner_id": OWNER}
            self.events += [{"type": "like_add"}, {"type": "wall_reply_new", "object": comment}]
            return f"comment-{comment['id']}"
        self.wall.insert(0, self._object(text, age) | {"owner_id": OWNER})
        return f"post-{self.wall[0]['id']}"

    def comment(self, post, text, root=None):
        parents = [int(root.partition("-")[2])] if root else []
        self.comments.append((post, self._object(text, 0) | {"parents_stack": parents}))
        return f"comment-{self.comments[-1][1]['id']}"

    def pin_an_old_one(self):
        if self.kind == "walls":
            self.post("", age=YEAR)
            self.wall[0]["is_pinned"] = 1

    def edit(self, id_, text):
        number = int(id_.partition("-")[2])
        if self.kind == "communities":
            edited = self._object(text, 0) | {"id": number, "post_id": 1, "post_owner_id": OWNER}
            self.events.append({"type": "wall_reply_edit", "object": edited})
        for post in self.wall:
            post["text"] = text if post["id"] == number else post["text"]

    def _under(self, post, parents=None):
        own = [comment for of, comment in self.comments if of == f"post-{post}"]
        return [comment for comment in own if parents in (None, comment["parents_stack"])]

    def _comments(self, query):
        post = query["post_id"]
        level = self._under(post, [int(query["comment_id"])] if "comment_id" in query else [])
        cut = None if query.get("preview_length") == "0" else 90
        items = []
        for comment in _page(level, query)[0]:
            thread = self._under(post, [comment["id"]])
            inline = {
                "count": len(thread),
                "items": thread[: int(query.get("thread_items_count", 0))],
            }
            items.append(comment | {"text": comment["text"][:cut], "thread": inline})
        return {"count": len(self._under(post)), "current_level_count": len(level), "items": items}

    def answer(self, path, query, headers):
        if path == "long-poll":
            assert "Authorization" not in headers
            events = self.events[int(query["ts"]) :][:100]
            return 200, {"ts": str(int(query["ts"]) + len(events)), "updates": events}
        if headers["Authorization"] != f"Bearer {self.token}":
            return error(5, headers["Authorization"])
        return 200, {"response": self._respond(path, query)}

    def _respond(self, method, query):
        match method:
            case "wall.delete" | "wall.deleteComment":
                return 1
            case "groups.getById":
                return {"groups": [{"id": -OWNER}]}
            case "groups.getLongPollSettings":
                return {"is_enabled": True, "events": dict.fromkeys(self.enabled_events, 1)}
            case "groups.getLongPollServer":
                return {
                    "server": f"{self.url}long-poll",
                    "key": LONG_POLL_KEY,
                    "ts": str(len(self.events)),
                }
            case "wall.getComments":
                return self._comments(query)
            case "wall.get":
                wall = sorted(self.wall, key=lambda post: not post.get("is_pinned"))
                page = _page(wall, query)[0]
                counted = [
                    post | {"comments": {"count": len(self._under(post["id"]))}} for post in page
                ]
                return {"count": len(wall), "items": counted}
        items, start = _page(self.wall, query)
        more = {"next_from": str(start + len(items))} if self.wall[start + len(items) :] else {}
        return {"items": items, "count": len(self.wall), "total_count": len(self.wall)} | more
