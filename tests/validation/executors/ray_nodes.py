"""Starts two Ray nodes with a cache each, prints their address, socket and raylets, and waits."""

import json
import os
import signal
import sys
from unittest import mock

from ray.cluster_utils import Cluster

folder = sys.argv[1]
cluster, nodes = Cluster(), []
# Ray starts the dashboard's process even with the dashboard and usage statistics off, and that asks
# the clouds' metadata addresses where it is running. Tests talk to loopback only.
with mock.patch("ray._private.node.Node.start_api_server"):
    for number in range(2):
        os.environ.update(XDG_CACHE_HOME=f"{folder}/cache{number}", TMPDIR=folder)
        resources = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 << 20}
        place = {
            "node_ip_address": "127.0.0.1",
            "temp_dir": f"{folder}/ray",
            "dashboard_agent_listen_port": 0,
        }
        nodes.append(cluster.add_node(include_dashboard=False, **resources, **place))
raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
print(json.dumps([cluster.address, nodes[0].raylet_socket_name, raylets]), flush=True)
signal.pause()
