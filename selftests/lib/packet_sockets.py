#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: packet_sockets.py FROM TO. Frames look as they do with ib_ipoib."""

import ctypes
import socket
import struct
import sys
from pathlib import Path

ETH_P_IP = 0x0800
HEADER = struct.pack('>HH', ETH_P_IP, 0)


def open_socket(link, kind):
    sock = socket.socket(socket.AF_PACKET, kind)
    sock.bind((link, ETH_P_IP))
    return sock


def send_dgram(sock, payload, destination):
    # Python's own sendto() takes at most 8 bytes of hardware address.
    address = struct.pack('HHiHBB', socket.AF_PACKET, socket.htons(ETH_P_IP),
                          socket.if_nametoindex(sender), 0, 0, len(destination)) + destination
    sent = ctypes.CDLL(None).sendto(sock.fileno(), payload, ctypes.c_size_t(len(payload)), 0,
                                    address, len(address))
    assert sent == len(payload)


def link_address(link, name):
    return bytes.fromhex(Path('/sys/class/net', link, name).read_text().replace(':', ''))


def expect(payload, packet_type):
    frame, source = raw_in.recvfrom(999)
    assert frame == bytes(20) + HEADER + payload, frame
    assert source[2:] == (packet_type, 32, b''), source
    assert dgram_in.recv(999) == payload


sender, receiver = sys.argv[1:]
raw_out, dgram_out = open_socket(sender, socket.SOCK_RAW), open_socket(sender, socket.SOCK_DGRAM)
raw_in, dgram_in = open_socket(receiver, socket.SOCK_RAW), open_socket(receiver, socket.SOCK_DGRAM)
unicast, broadcast = link_address(receiver, 'address'), link_address(receiver, 'broadcast')

for length in range(25):
    try:
        raw_out.send((unicast + HEADER)[:length])
    except OSError:
        pass

raw_out.send(unicast + HEADER + b'raw')
expect(b'raw', socket.PACKET_HOST)
send_dgram(dgram_out, b'dgram', unicast)
expect(b'dgram', socket.PACKET_HOST)
send_dgram(dgram_out, b'all', broadcast)
expect(b'all', socket.PACKET_BROADCAST)
