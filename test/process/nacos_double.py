"""A stand-in for a Nacos server's config API, since no real one can be installed."""

import hashlib
import json
import threading
import urllib.parse

from mock_server import MockServer


def md5_of(content):
    return "" if content is None else hashlib.md5(content.encode()).hexdigest()


class NacosDouble(MockServer):
    """`version` 1 has only the v1 API and 3 only the v3 one. With `login`, calls need a token."""

    def __init__(self, version=1, login=None):
        super().__init__(self.route)
        self.version, self.login = version, login
        self.configs, self.tokens = {}, set()
        self.down = False
        self.changed = threading.Condition()

    def __exit__(self, *failure):
        self.set_down(True)
        super().__exit__(*failure)

    def publish(self, content, data_id="app.toml", group="DEFAULT_GROUP", namespace=""):
        """None deletes."""
        with self.changed:
            self.configs[data_id, group, namespace] = content
            self.changed.notify_all()

    def set_down(self, down):
        with self.changed:
            self.down = down
            self.changed.notify_all()

    def route(self, call):
        path, _, query = call.path.partition("?")
        fields = dict(urllib.parse.parse_qsl(query) + urllib.parse.parse_qsl(call.body.decode()))
        handlers = {1: {"/nacos/v1/auth/users/login": self.log_in, "/nacos/v1/cs/configs": self.get_v1,
                        "/nacos/v1/cs/configs/listener": self.listen},
                    3: {"/nacos/v3/auth/user/login": self.log_in, "/nacos/v3/client/cs/config": self.get_v3}}[self.version]
        if self.down:
            return None
        if path not in handlers:
            return 404, {}, b""
        token = call.headers.get("Authorization", "").removeprefix("Bearer ") if self.version == 1 else call.headers["accessToken"]
        if self.login and handlers[path] != self.log_in and token not in self.tokens:
            return 403, {}, b"user not found!"
        return handlers[path](fields, call)

    def log_in(self, fields, call):
        if (fields.get("username"), fields.get("password")) != self.login:
            return 403, {}, b"unknown user!"
        self.tokens.add(token := f"token{len(self.calls)}")
        return 200, {}, json.dumps({"accessToken": token, "tokenTtl": 18000, "globalAdmin": False}).encode()

    def get_v1(self, fields, call):
        content = self.configs.get((fields["dataId"], fields["group"], fields.get("tenant", "")))
        if content is None:
            return 404, {}, b"config data not exist\n"
        return 200, {"Content-MD5": md5_of(content), "Content-Type": "text/plain;charset=UTF-8"}, content.encode()

    def get_v3(self, fields, call):
        content = self.configs.get((fields["dataId"], fields["groupName"], fields.get("namespaceId", "")))
        found = {"code": 0, "message": "success", "data": {"content": content, "md5": md5_of(content)}}
        return 200, {}, json.dumps({"code": 20004, "message": "resource not found", "data": None} if content is None else found).encode()

    def listen(self, fields, call):
        records = [(record.split("\2") + [""])[:4] for record in fields["Listening-Configs"].split("\1")[:-1]]

        def differing():
            return "".join("\2".join(filter(None, [data_id, group, tenant])) + "\1" for data_id, group, md5, tenant in records
                           if md5 != md5_of(self.configs.get((data_id, group, tenant))))

        with self.changed:
            self.changed.wait_for(lambda: differing() or self.down, max(10, int(call.headers["Long-Pulling-Timeout"]) / 1000 - 0.5))
            return None if self.down else (200, {}, (urllib.parse.quote(differing()) + "\n").encode() if differing() else b"")
