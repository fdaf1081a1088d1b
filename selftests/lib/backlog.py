#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: backlog.py DEADLINE pass FROZEN OTHER
       backlog.py DEADLINE fill ADDRESS...

pass: the host OTHER answers while packets to FROZEN are stuck in the link.
fill: for each address, the send ring fills and then empties with no more sent.

A socket is charged for a packet while that waits for a ring, unless the
connection is stuck.
"""

import fcntl
import socket
import struct
import sys
import termios
import time

SO_SNDBUFFORCE, UDP_SEGMENT = 32, 103
SIZE = 900
# Far more than a connection's ring holds, and less than its backlog
COUNT = 200
# More than a socket is charged for one packet
TRUESIZE = 2400


def open_socket():
    sock = socket.socket(type=socket.SOCK_DGRAM)
    sock.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 4 << 20)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    return sock


def charged(sock):
    return struct.unpack('i', fcntl.ioctl(sock, termios.TIOCOUTQ, bytes(4)))[0]


def statistic(name):
    with open(f'/sys/class/net/ib0/statistics/{name}') as file:
        return int(file.read())


def pass_by(frozen, other):
    sent, dropped = statistic('tx_packets'), statistic('tx_dropped')
    sock = open_socket()
    for _ in range(COUNT):
        sock.sendto(bytes(SIZE), (frozen, 9))

    with socket.socket() as probe:
        probe.settimeout(deadline)
        try:
            probe.connect((other, 9))
        except ConnectionRefusedError:
            pass
    assert statistic('tx_dropped') == dropped, f'{other} answered only once the link gave up on {frozen}'
    assert statistic('tx_packets') - sent < COUNT / 2, f'too few packets to {frozen} are stuck'


def fill(address):
    sock, end, segments = open_socket(), time.monotonic() + deadline, 1
    # No acknowledgement holds UD back, so only bursts outrun it.
    if address.endswith('.255'):
        sock.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, SIZE)
        segments = 64
    while charged(sock) < COUNT * TRUESIZE:
        assert time.monotonic() < end, f'the ring to {address} never filled'
        sock.sendto(bytes(SIZE * segments), (address, 9))
    while charged(sock):
        assert time.monotonic() < end, f'the ring to {address} never emptied'
        time.sleep(0.05)


deadline = int(sys.argv[1])
if sys.argv[2] == 'pass':
    pass_by(*sys.argv[3:])
else:
    for argument in sys.argv[3:]:
        fill(argument)
