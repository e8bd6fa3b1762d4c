#!/usr/bin/env bash
# Runs etcd, a gateway and two backends, of which one runs the singleton. Ctrl-C stops them.
set -euo pipefail
cluster=${TROUPE_BUILD:-$(dirname "$0")/../build}/sample/cluster
etcd=127.0.0.1:${ETCD_PORT:-23790}
folder=$(mktemp -d)
nodes=()

# In a session of its own, so that it outlasts Ctrl-C until the others have left.
env -u ETCD_PORT setsid etcd --data-dir "$folder/etcd" --listen-peer-urls http://127.0.0.1:0 \
  --listen-client-urls "http://$etcd" --advertise-client-urls "http://$etcd" 2>"$folder/log" &
trap 'kill -INT "${nodes[@]}" 2>/dev/null || true; wait "${nodes[@]}" || true; kill '$!'; wait; rm -r "$folder"' EXIT

node() {
  "$cluster" --config /dev/null --set "discovery.url=etcd://$etcd/sample" "${@/#/--set=}" &
  nodes+=($!)
}

node services.backend.rpc=127.0.0.1:0 workers.census.singleton=true
node services.backend.rpc=127.0.0.1:0 workers.census.singleton=true
node "services.gateway.http=127.0.0.1:${HTTP_PORT:-8080}" "node.listen=127.0.0.1:${NODE_PORT:-9090}"
echo "Try: curl http://127.0.0.1:${HTTP_PORT:-8080}/price/tea, or open http://127.0.0.1:${NODE_PORT:-9090}"
wait "${nodes[@]}"
