from datetime import UTC, datetime

from tests.platforms.server import YEAR, Platform, ago

VIDEO = "dQw4w9WgXcQ"
REFRESH_TOKEN = "1//MockRefresh0123456789"


def error(status, reason):
    return status, {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}}


def _stamp(age):
    return f"{datetime.fromtimestamp(ago(age), UTC):%Y-%m-%dT%H:%M:%S}Z"


def _page(items, query, most):
    """Pages come shorter than asked for. A token is the id of the page's first item."""
    keys = [str(item["id"]) for item in items]
    if (token := query.get("pageToken")) and token not in keys:
        return error(400, "invalidPageToken")
    start = keys.index(token) if token else 0
    end = start + min(int(query.get("maxResults", 20)), most)
    return 200, {"items": items[start:end]} | ({"nextPageToken": keys[end]} if keys[end:] else {})


class YouTube(Platform):
    platform, token = "youtube", "AIzaSyMockKey0123456789"

    def __init__(self, kind="videos"):
        super().__init__(kind)
        targets = {"channels": "https://www.youtube.com/@kanal/videos", "searches": "қазақ тілі"}
        self.target = targets.get(kind, f"https://youtu.be/{VIDEO}?si=x")
        self.comments, self.replies, self.videos, self.chat = {}, {}, [], []
        self.pinned = None
        self.quota = 10_000
        self.chat_extras = {}
        self.access, self.moderated = None, []

    def post(self, text, age=0, parent=None):
        id_ = f"{parent}.r{next(self.ids)}" if parent else f"Ug{next(self.ids)}"
        snippet = {"publishedAt": _stamp(age), "updatedAt": _stamp(age)}
        if self.kind == "searches" and not parent:
            snippet |= {"title": text, "description": "", "channelId": "UCperson"}
            self.videos.insert(0, {"id": {"videoId": id_}, "snippet": snippet})
        elif self.kind == "live_chats":
            said = {"textMessageDetails": {"messageText": text}, "authorChannelId": "UCperson"}
            self.chat.append({"id": id_, "snippet": snippet | said})
        else:
            said = {"textOriginal": text, "authorChannelId": {"value": "UCperson"}}
            self.comments[id_] = {"id": id_, "snippet": snippet | said}
            if parent:
                self.replies[parent].append(id_)
            else:
                self.replies[id_] = []
        return id_

    def pin_an_old_one(self):
        if self.kind in ("videos", "channels"):
            self.pinned = self.post("", age=YEAR)

    def edit(self, id_, text):
        self.comments[id_]["snippet"] |= {"textOriginal": text, "updatedAt": _stamp(-len(text))}

    def _thread(self, id_):
        replies = [self.comments[each] for each in self.replies[id_]]
        snippet = {"videoId": VIDEO, "channelId": "UCowner", "totalReplyCount": len(replies)}
        thread = {"id": id_, "snippet": snippet | {"topLevelComment": self.comments[id_]}}
        return thread | ({"replies": {"comments": replies[:5]}} if replies else {})

    def answer(self, path, query, headers):
        if path == "token":
            self.access = f"ya29.Mock{next(self.ids)}"
            known = query["refresh_token"] == REFRESH_TOKEN
            return (
                (200, {"access_token": self.access}) if known else (400, {"error": "invalid_grant"})
            )
        if path == "comments/setModerationStatus":
            if headers["Authorization"] != f"Bearer {self.access}":
                return error(401, "authError")
            self.moderated.append((query["id"], query["moderationStatus"]))
            return 204, ""
        if headers["x-goog-api-key"] != self.token:
            return error(400, "keyInvalid")
        self.quota -= 1
        if self.quota < 0:
            return error(403, "quotaExceeded")
        match path:
            case "channels":
                return 200, {"items": [{"id": "UCowner"}]} if query["forHandle"] == "@kanal" else {}
            case "videos":
                details = {"liveStreamingDetails": {"activeLiveChatId": "chat"}}
                return 200, {"items": [details | {"snippet": {"channelId": "UCowner"}}]}
            case "search":
                return _page(self.videos, query, 40)
            case "comments":
                return _page(
                    [self.comments[each] for each in self.replies[query["parentId"]]], query, 6
                )
            case "liveChat/messages":
                start = int(query.get("pageToken", max(len(self.chat) - 75, 0)))
                page = {"items": self.chat[start:], "nextPageToken": str(len(self.chat))}
                return 200, page | {"pollingIntervalMillis": 7000} | self.chat_extras
        if query.get("videoId") != VIDEO and query.get("allThreadsRelatedToChannelId") != "UCowner":
            return error(403, "commentsDisabled")
        order = [*self.replies][::-1]
        order.sort(key=lambda id_: id_ != self.pinned)
        return _page([self._thread(id_) for id_ in order], query, 40)
