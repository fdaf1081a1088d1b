#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: crowd.py peers|groups COUNT PACKETS SIZE
       crowd.py listen COUNT

Sends that many packets of that size through ib0 to each of COUNT peers that do
not exist, or groups. Or listens to COUNT groups until it is stopped.
"""

import signal
import socket
import struct
import sys

SOL_PACKET, PACKET_ADD_MEMBERSHIP, PACKET_MR_MULTICAST = 263, 1, 0
IPV4 = struct.pack('>HH', 0x0800, 0)
PREFIXES = {'peers': '00000042 fe800000 00000000 0200dead',
            'groups': '00ffffff ff12401b ffff0000 00000001',
            'listen': '00ffffff ff12401b ffff0000 00000002'}

kind, count, *traffic = sys.argv[1:]
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
link.bind(('ib0', 0))
for number in range(int(count)):
    address = bytes.fromhex(PREFIXES[kind]) + number.to_bytes(4, 'big')
    if kind == 'listen':
        link.setsockopt(SOL_PACKET, PACKET_ADD_MEMBERSHIP, struct.pack(
            'iHH20s', socket.if_nametoindex('ib0'), PACKET_MR_MULTICAST, len(address), address))
    else:
        for _ in range(int(traffic[0])):
            link.send(address + IPV4 + bytes(int(traffic[1])))
if kind == 'listen':
    signal.pause()
