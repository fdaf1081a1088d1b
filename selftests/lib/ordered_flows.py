#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: ordered_flows.py send ADDRESS FLOWS [SIZE BURST] | receive COUNT [FILE]

Sends bursts of numbered datagrams for ever, or checks the order of COUNT within each flow.
With a FILE it checks that many again and again, until the file exists.
"""

import itertools
import os
import socket
import struct
import sys

PORT, UDP_SEGMENT, SO_RCVBUFFORCE = 6000, 103, 33

if sys.argv[1] == "send":
    size, count = map(int, sys.argv[4:] or (8, 50))
    flows = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(int(sys.argv[3]))]
    for flow in flows:
        flow.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, size)
    for first in itertools.count(step=count):
        burst = struct.pack(">" + f"Q{size - 8}x" * count, *range(first, first + count))
        for flow in flows:
            flow.sendto(burst, (sys.argv[2], PORT))

end = socket.socket(type=socket.SOCK_DGRAM)
end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
end.bind(("", PORT))
latest = {}
while not latest or not all(map(os.path.exists, sys.argv[3:])):
    for _ in range(int(sys.argv[2])):
        number, flow = end.recvfrom(8)
        assert number > latest.get(flow, b""), f"{flow} sent {number} before {latest[flow]}"
        latest[flow] = number
