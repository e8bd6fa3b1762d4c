"""librdkafka's mock cluster as a process: prints its address, then takes "down", "up" and "rtt MILLISECONDS" as lines."""

import ctypes
import sys

library = ctypes.CDLL("librdkafka.so.1")
for name in ("rd_kafka_conf_new", "rd_kafka_new", "rd_kafka_mock_cluster_new"):
    getattr(library, name).restype = ctypes.c_void_p
library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p

config = ctypes.c_void_p(library.rd_kafka_conf_new())
library.rd_kafka_conf_set(config, b"log_level", b"0", None, 0)
client = ctypes.c_void_p(library.rd_kafka_new(0, config, None, 0))
cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(client, 1))
print(library.rd_kafka_mock_cluster_bootstraps(cluster).decode(), flush=True)
for line in sys.stdin:
    word, *numbers = line.split()
    print(getattr(library, f"rd_kafka_mock_broker_set_{word}")(cluster, 1, *map(int, numbers)), flush=True)
