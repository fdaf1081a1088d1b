#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: flows.py ADDRESS SIZE

Keeps every queue of a link busy, with 128 slow flows of UDP datagrams to port 6000.
"""

import contextlib
import itertools
import socket
import sys
import time

flows = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(128)]
for flow in itertools.cycle(flows):
    with contextlib.suppress(OSError):
        flow.sendto(bytes(int(sys.argv[2])), (sys.argv[1], 6000))
    time.sleep(0.005)
