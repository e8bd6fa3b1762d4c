"""The counts, figures and violations of a run, in bounded memory."""

import collections
import threading

EXAMPLES = 3
_lock = threading.Lock()


class Report:
    def __init__(self):
        self.counts = collections.Counter()
        self.figures = {}
        self.violations = collections.Counter()
        self.examples = collections.defaultdict(list)

    def count(self, what, number=1, example=None):
        self._add(self.counts, what, number, example)

    def violation(self, what, example=None):
        self._add(self.violations, what, 1, example)

    def _add(self, counter, what, number, example):
        with _lock:
            counter[what] += number
            if example is not None and len(self.examples[what]) < EXAMPLES:
                self.examples[what].append(str(example))

    def absorb(self, other, origin):
        self.counts.update(other.counts)
        self.violations.update(other.violations)
        for what, examples in other.examples.items():
            self.examples[what] = (self.examples[what] + [f"{origin}: {each}" for each in examples])[:EXAMPLES]

    def __str__(self):
        lines = []
        for what, number in sorted(self.counts.items()):
            lines += [f"{number:>9}  {what}", *(f"{'':13}{each}" for each in self.examples[what])]
        lines += [f"{what}: {value}" for what, value in self.figures.items()]
        for what, number in self.violations.items():
            lines += [f"VIOLATION: {what} ({number})", *(f"    {each}" for each in self.examples[what])]
        return "\n".join([*lines, f"{self.violations.total()} violation(s)"])
