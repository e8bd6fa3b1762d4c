"""For drill and the demo: the config of the units, the requests, and what a right answer is."""

import json

from clients import Ask

NAMES = ["ada", "grace", "edsger", "barbara"]


class Workload:
    """The units serve a setting that has a version. Those from `served` to `written` are current."""

    served = written = 0

    def current(self, text):
        """What tells whether an answer to a request made now is `text` with a current version."""
        oldest = self.served
        return lambda answer: any(answer == text.format(version) for version in range(oldest, self.written + 1))


class Drill(Workload):
    """`front` calls `back`. Both hold components, but call none."""

    program = "test/drill"
    fallible = ["front", "back"]

    def tables(self, ports, has_backends=False):
        front, back = ('"redis"', '"db"') if has_backends else ("", "")
        return f"""
[services.front]
type = "drill"
http = "127.0.0.1:{ports["front"]}"
rpc = "127.0.0.1:{ports["rpc"]}"
needs = ["back"]
settings = {{label = "front {self.written}", calls = "back", block = "polite", uses = [{front}]}}
[services.back]
type = "drill"
http = "127.0.0.1:{ports["back"]}"
settings = {{label = "back {self.written}", uses = [{back}]}}
"""

    def showing_settings(self):
        return [Ask("GET", "/label", f"front {self.written}".encode().__eq__),
                Ask("GET", "/call/0", f"back {self.written}".encode().__eq__)]

    def needing(self, component):
        return []

    def http(self, random):
        ms, body = random.randrange(40), random.randbytes(random.choice([1, 100, 5000, 100_000]))
        front, back = self.current("front {}"), self.current("back {}")
        return random.choice([Ask("GET", "/label", lambda answer: front(answer.decode())),
                              Ask("GET", f"/call/{ms}", lambda answer: back(answer.decode()), sleeps=ms / 1000),
                              Ask("GET", f"/sleep/{ms}", lambda answer: answer == b"slept", sleeps=ms / 1000),
                              Ask("POST", "/echo", lambda answer: answer == body, body)])

    def rpc(self, random):
        ms, text = random.randrange(40), random.randbytes(random.choice([1, 100, 20_000])).hex()
        return random.choice([Ask("front", "label", self.current("front {}")),
                              Ask("front", "sleep", lambda answer: answer is None, ms, sleeps=ms / 1000),
                              Ask("front", "echo", lambda answer: answer == text, text)])


class Demo(Workload):
    """It stores its greetings in `db`. With `reads`, requests also query that and Redis."""

    program = "sample/demo"
    fallible = []

    def __init__(self, reads=True):
        self.reads = reads

    def tables(self, ports, has_backends=False):
        database = "" if has_backends else '[components.db]\nurl = "sqlite:demo.db"'
        return f"""
{database}
[services.front]
type = "demo"
http = "127.0.0.1:{ports["front"]}"
rpc = "127.0.0.1:{ports["rpc"]}"
settings.greeting = "Hello {self.written}"
"""

    def showing_settings(self):
        wanted = {"message": f"Hello {self.written}, ada!"}
        return [Ask("GET", "/api/v1/hello/ada", lambda answer: json.loads(answer) == wanted, greets=True)]

    def needing(self, component, name="ada"):
        def is_tally(tally, names):
            return tally["name"] in names and tally["count"] >= 0

        def is_ranking(answer):
            leaders = json.loads(answer)
            return all(is_tally(each, NAMES) for each in leaders) and leaders == sorted(leaders, key=lambda each: -each["count"])

        if component == "db":
            return [Ask("GET", f"/api/v1/hello/stats/{name}", lambda answer: is_tally(json.loads(answer), [name]), needs="db")]
        return [Ask("GET", "/api/v1/top", is_ranking, needs="redis")]

    def http(self, random):
        name = random.choice(NAMES)
        if self.reads and random.random() < 0.5:
            return self.needing(random.choice(["db", "redis"]), name)[0]
        greeting = self.current(f"Hello {{}}, {name}!")
        return Ask("GET", f"/api/v1/hello/{name}", lambda answer: greeting(json.loads(answer)["message"]), greets=True)

    def rpc(self, random):
        name = random.choice(NAMES)
        greeting = self.current(f"Hello {{}}, {name}!")
        return Ask("front", "greet", lambda answer: greeting(answer["message"]), {"name": name}, greets=True)
