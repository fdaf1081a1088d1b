#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: crowd.py peers|groups COUNT PACKETS SIZE
       crowd.py listen COUNT
       crowd.py arp LINK-ADDRESS

Sends that many packets of that size through ib0 to each of COUNT peers that do
not exist, or groups. Or listens to COUNT groups until it is stopped. Or
asks that link for 192.0.2.1 without end, under a new made-up address each time.
"""

import itertools
import signal
import socket
import struct
import sys
import time

SOL_PACKET, PACKET_ADD_MEMBERSHIP, PACKET_MR_MULTICAST = 263, 1, 0
IPV4 = struct.pack('>HH', 0x0800, 0)
PREFIXES = {'peers': '00000042 fe800000 00000000 0200dead',
            'groups': '00ffffff ff12401b ffff0000 00000001',
            'listen': '00ffffff ff12401b ffff0000 00000002'}

kind, count, *traffic = sys.argv[1:]
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
link.bind(('ib0', 0))
listeners = []
index = socket.if_nametoindex('ib0')
if kind == 'arp':
    request = bytes.fromhex(count.replace(':', '') + '08060000 0020 0800 14 04 0001')
    for number in itertools.count():
        link.send(request + bytes.fromhex(PREFIXES['peers']) + number.to_bytes(4, 'big') +
                  socket.inet_aton('192.0.2.99') + bytes(20) + socket.inet_aton('192.0.2.1'))
        time.sleep(0.002)
for number in range(int(count)):
    address = bytes.fromhex(PREFIXES[kind]) + number.to_bytes(4, 'big')
    if kind == 'listen':
        # A socket walks all its memberships for each new one.
        if number % 128 == 0:
            listeners.append(socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0))
        listeners[-1].setsockopt(SOL_PACKET, PACKET_ADD_MEMBERSHIP, struct.pack(
            'iHH20s', index, PACKET_MR_MULTICAST, len(address), address))
    else:
        for _ in range(int(traffic[0])):
            link.send(address + IPV4 + bytes(int(traffic[1])))
if kind == 'listen':
    signal.pause()
