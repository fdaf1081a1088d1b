#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: bulk.py flood FLOWS COUNT ADDRESS...
       bulk.py talk BYTES ADDRESS
       bulk.py overtake ADDRESS URGENT-ADDRESS
       bulk.py short COUNT ADDRESS

Sends UDP GSO packets of 60,000 bytes to port 9.

flood: that many, or with 0 no end of them, by the flows and to the addresses in turn.
talk: none, but that many bytes and then 20 small requests to a TCP echo on port 7.
overtake: 64, which fit a flow's backlog, and then an urgent one by another flow, all
without GSO. Prints how many of the 64 the host still held when that one had left.
short: that many, but of only 400 bytes.
"""

import fcntl
import itertools
import socket
import struct
import sys
import termios
import time

SO_SNDBUFFORCE, UDP_SEGMENT = 32, 103
PACKET = bytes(60000)


def open_flow(segment=2000):
    flow = socket.socket(type=socket.SOCK_DGRAM)
    flow.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, segment)
    return flow


def charged(flow):
    return struct.unpack('i', fcntl.ioctl(flow, termios.TIOCOUTQ, bytes(4)))[0]


def flood(nr_flows, count, *addresses):
    flows = [open_flow() for _ in range(int(nr_flows))]
    for flow in flows:
        flow.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 20)
    turns = itertools.cycle(itertools.product(flows, addresses))
    for flow, address in itertools.islice(turns, int(count) or None):
        flow.sendto(PACKET, (address, 9))


def talk(size, address):
    flow = socket.create_connection((address, 7))
    for request in [bytes(int(size) or 1)] + [b'small'] * 20:
        flow.sendall(request)
        flow.recv(len(request), socket.MSG_WAITALL)


def overtake(address, urgent_address):
    slow, urgent = open_flow(0), open_flow(0)
    slow.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 16 << 20)
    for _ in range(64):
        slow.sendto(PACKET, (address, 9))
    urgent.sendto(PACKET, (urgent_address, 9))
    while charged(urgent):
        time.sleep(0.001)
    print(charged(slow) // len(PACKET))


def short(count, address):
    flow = open_flow(200)
    flow.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 16 << 20)
    for _ in range(int(count)):
        flow.sendto(PACKET[:400], (address, 9))


globals()[sys.argv[1]](*sys.argv[2:])
