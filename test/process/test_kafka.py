"""Consumers in real processes, on librdkafka's mock cluster, with kcat as the other party."""

import signal

from harness import TestCase, eventually
from servers import Kafka

COUNT = 10_000


class KafkaConsumerTest(TestCase):
    def setUp(self):
        self.kafka = self.enterContext(Kafka())
        self.outputs = []

    def consumer(self, settings='handling_time = "1ms"'):
        self.outputs.append(self.folder() / "output")
        with open(self.outputs[-1], "w") as output:
            return self.start("test/patron", f'workers.patron.settings = {{group = "g", {settings}}}\n' + self.kafka.table(),
                              stdout=output)

    def lines(self):
        return [tuple(map(int, line.split())) for each in self.outputs for line in each.read_text().split("\n")[:-1]]

    def handled(self):
        return [value for _, value in self.lines()]

    def test_a_handshake_may_outlast_a_ping_while_another_broker_is_down(self):
        self.kafka.delay_replies(900)
        self.kafka.address = f"127.0.0.1:{self.reserve_port()},{self.kafka.address}"
        self.consumer().wait_for("connected")

    def interrupted(self, number):
        self.kafka.produce("numbers", range(COUNT))
        first = self.consumer()
        eventually(lambda: len(self.handled()) > COUNT // 2)
        code = first.stop(number)
        self.assertLess(len(self.handled()), COUNT)
        second = self.consumer()
        eventually(lambda: len(set(self.handled())) == COUNT, "every record")
        self.assertEqual(second.stop(), 0)
        return code

    def test_sigterm_midway_misses_and_repeats_none(self):
        self.assertEqual(self.interrupted(signal.SIGTERM), 0)
        self.assertEqual(sorted(self.handled()), list(range(COUNT)))
        for partition in range(4):
            values = [value for each, value in self.lines() if each == partition]
            self.assertEqual(values, sorted(values))

    def test_sigkill_midway_misses_none(self):
        self.interrupted(signal.SIGKILL)
        self.assertEqual(set(self.handled()), set(range(COUNT)))

    def test_rebalances_between_three_processes_miss_none(self):
        self.kafka.produce("numbers", range(COUNT))
        first = self.consumer('handling_time = "2ms"')
        eventually(self.handled)
        others = [self.consumer('handling_time = "2ms"') for _ in range(2)]
        eventually(lambda: all(each.stat().st_size for each in self.outputs), "all three to have a partition")
        self.assertLess(len(set(self.handled())), COUNT)
        self.assertEqual(first.stop(signal.SIGTERM), 0)
        eventually(lambda: len(set(self.handled())) == COUNT, "every record")
        self.assertEqual([each.stop() for each in others], [0, 0])

    def test_a_failing_record_holds_up_only_its_partition_and_is_never_skipped(self):
        self.kafka.produce("numbers", [1, 2, 3], "-p0")
        self.kafka.produce("numbers", [4, 5], "-p1")
        process = self.consumer('poison = "2"')
        process.wait_for("record_failed", 4, offset=1)
        eventually(lambda: sorted(self.handled()) == [1, 4, 5])
        self.assertEqual(process.stop(), 0)
        self.consumer('poison = "2", poison_failures = 2')
        eventually(lambda: self.handled()[3:] == [2, 3])

    def test_a_record_that_keeps_failing_goes_to_the_dead_letter_topic(self):
        self.kafka.produce("numbers", [1, 2, 3], "-p0")
        process = self.consumer('poison = "2", dead_letter = "dead"')
        eventually(lambda: self.handled() == [1, 3])
        process.wait_for("record_failed", 3)
        self.assertEqual(len(process.events("record_failed")), 3)
        self.assertEqual(self.kafka.read("dead", "%k %s %h"),
                         ["2 2 troupe-topic=numbers,troupe-partition=0,troupe-offset=1,troupe-error=the record is poison"])

    def test_a_consumer_outlives_an_outage_and_stops_in_time_when_frozen(self):
        self.kafka.produce("numbers", [1])
        process = self.consumer()
        eventually(self.handled)
        self.kafka.kill()
        process.wait_for("down")
        self.kafka.start()
        self.kafka.produce("numbers", [2])
        eventually(lambda: 2 in self.handled())
        self.kafka.freeze()
        process.stop()
        self.assertLess(process.stop_seconds, 10)
        self.assertIn("cannot leave the group g", process.dump())

    def test_records_that_nobody_awaits_and_that_are_lost_make_the_exit_code_1(self):
        table = self.kafka.table().replace("?", "?linger.ms=900&") + 'timeout = "1s"'
        process = self.start("test/patron", 'services.patron.http = "127.0.0.1:0"\n' + table).wait_ready()
        self.kafka.freeze()
        process.get("/scatter/50")
        eventually(lambda: "may not have been delivered" in process.dump())
        self.kafka.thaw()
        self.assertEqual(process.stop(), 1)

    def test_records_that_nobody_awaits_are_delivered_at_the_stop(self):
        table = self.kafka.table().replace("?", "?linger.ms=1000&")
        process = self.start("test/patron", 'services.patron.http = "127.0.0.1:0"\n' + table).wait_ready()
        process.get("/scatter/2000")
        self.assertEqual(process.stop(), 0)
        self.assertEqual(sorted(map(int, self.kafka.written())), list(range(2000)))
