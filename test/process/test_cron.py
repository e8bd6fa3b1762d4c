"""Holds the slots of cron schedules against croniter."""

import datetime
import itertools
import random
import subprocess
import zoneinfo

from croniter import croniter
from harness import BUILD, PATIENCE, TestCase

MINUTE = datetime.timedelta(minutes=1)


def random_field(rng, first, last, restricted=0.6):
    def part():
        low = rng.randint(first, last - 1)
        high = rng.randint(low + 1, last)
        return rng.choice([f"{low}", f"{low}-{high}", f"{low}-{high}/{rng.randint(2, 5)}"])

    if rng.random() > restricted:
        return "*"
    return f"*/{rng.randint(2, 6)}" if rng.random() < 0.2 else ",".join(part() for _ in range(rng.randint(1, 2)))


def by_real_time(fields, zone, start, count):
    """Walks real time a minute at a time. croniter, which is itself unreliable where clocks change, says only
    which times on a clock match."""
    def clock(moment):
        return datetime.datetime.fromtimestamp(moment, zone).replace(tzinfo=None)

    times = croniter(fields, clock(start) - 180 * MINUTE)
    matching = set(itertools.takewhile(lambda each: each < clock(start) + 5000 * MINUTE, iter(lambda: times.get_next(datetime.datetime), None)))
    hourly = fields.split()[1] == "*"
    for moment in range(start - start % 60 + 60, start + 4000 * 60, 60):
        shown = clock(moment)
        skipped = {shown - each * MINUTE for each in range(1, (shown - clock(moment - 60)) // MINUTE)}
        if shown in matching if hourly else not shown.fold and ({shown} | skipped) & matching:
            yield moment
            if (count := count - 1) == 0:
                return


class CronTest(TestCase):
    def slots(self, questions):
        asked = "".join("{} {} {} {}\n".format(*each) for each in questions)
        printed = subprocess.run([BUILD / "test/almanac"], input=asked, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, check=True).stdout
        answers = [list(map(int, line.split())) for line in printed.splitlines()]
        self.assertEqual(len(answers), len(questions))
        return answers

    def test_cron_in_utc_agrees_with_croniter(self):
        rng = random.Random(1)
        bounds = [(0, 59), (0, 23), (1, 28), (1, 12), (0, 6)]
        schedules = [" ".join(random_field(rng, *each) for each in bounds) for _ in range(400)]
        schedules += ["0 0 29 2 *", "0 12 31 * *", "0 0 13 * fri", "5 4 * jan,DEC sun", "0 0 * * 7", "@weekly", "7/20 * * * *",
                      "*/60 */24 * * *", "0 0 * * 1/2"]
        questions = [("UTC", rng.randint(1_700_000_000, 2_000_000_000), 10, each) for each in schedules]
        for (_, start, count, fields), ours in zip(questions, self.slots(questions)):
            theirs = croniter(fields, datetime.datetime.fromtimestamp(start, datetime.timezone.utc))
            self.assertEqual(ours, [int(theirs.get_next()) for _ in range(count)], f"{fields} from {start}")

    def test_cron_where_clocks_change(self):
        rng = random.Random(2)
        changes = {"Europe/Berlin": ["2027-03-28", "2027-10-31"], "America/New_York": ["2027-03-14", "2027-11-07"],
                   "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"], "America/Havana": ["2027-03-14", "2027-11-07"],
                   "Asia/Kathmandu": ["2027-01-01"]}
        schedules = ["30 2 * * *", "0 0 * * *", "*/15 * * * *", "45 * * * *", "15,45 0-3 * * *", "0 */2 * * *", "30 1 * * *"]
        questions = [(zone, int(datetime.datetime.fromisoformat(day).replace(tzinfo=zoneinfo.ZoneInfo(zone)).timestamp())
                      + rng.randint(-8000, early), 30, fields)
                     for zone, days in changes.items() for day in days for fields in schedules for early in (-60, 12_000)]
        for (zone, start, count, fields), ours in zip(questions, self.slots(questions)):
            expected = list(by_real_time(fields, zoneinfo.ZoneInfo(zone), start, count))
            self.assertGreaterEqual(len(expected), 2)
            self.assertEqual(ours[:len(expected)], expected, f"{fields} in {zone} from {start}")
