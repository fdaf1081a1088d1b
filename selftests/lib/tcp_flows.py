#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: tcp_flows.py SECONDS SIZE FROM VIA

For each line "NAME TO ADDRESS" of the input, sends SIZE random bytes by TCP from
host FROM to host TO, where they must arrive intact. Then prints NAME, and how many
lane messages and datagrams the link of host VIA received meanwhile. Up to
512 KiB go first, uncounted.

One process does it all, because a guest takes longer to start one than to send.
"""

import array
import fcntl
import os
import socket
import struct
import sys
import threading

from namespaces import socket_on

SO_SNDBUFFORCE, SO_RCVBUFFORCE = 32, 33
SIOCETHTOOL, ETHTOOL_GSTRINGS, ETHTOOL_GSTATS, ETH_SS_STATS = 0x8946, 0x1b, 0x1d, 1
NAME_SIZE, MAX_COUNTERS = 32, 4096
# TCP keeps its packets below half of the window.
BUFFER = 1 << 20
WARM_UP = 1 << 19

scratch = memoryview(bytearray(BUFFER))


class Link:
    def __init__(self, host):
        self.socket = socket_on(host, socket.AF_INET)
        reply = self.ethtool(NAME_SIZE * MAX_COUNTERS, ETHTOOL_GSTRINGS, ETH_SS_STATS)
        count, = struct.unpack_from('I', reply, 8)
        self.names = [name.rstrip(b'\0').decode()
                      for name in struct.unpack_from(f'{NAME_SIZE}s' * count, reply, 12)]

    def ethtool(self, room, *request):
        words = array.array('I', request)
        words.frombytes(bytes(room))
        address, _ = words.buffer_info()
        fcntl.ioctl(self.socket, SIOCETHTOOL, struct.pack('16sP16x', b'ib0', address))
        return words

    def received(self):
        reply = self.ethtool(8 * MAX_COUNTERS, ETHTOOL_GSTATS)
        values = struct.unpack_from(f'{len(self.names)}Q', reply, 8)
        return [values[self.names.index(name)] for name in ('rx_lane_packets', 'rx_ud_packets')]


def connect(source, sink, address):
    family = socket.AF_INET6 if ':' in address else socket.AF_INET
    with socket_on(sink, family) as listener:
        listener.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER)
        listener.listen()
        sender = socket_on(source, family)
        sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, BUFFER)
        sender.connect((address, listener.getsockname()[1]))
        return sender, listener.accept()[0]


def transfer(sender, receiver, data):
    thread = threading.Thread(target=sender.sendall, args=(data,), daemon=True)
    thread.start()
    offset = 0
    while offset < len(data):
        try:
            part = scratch[:receiver.recv_into(scratch)]
        except TimeoutError:
            raise OSError(f'stalled after {offset} bytes') from None
        if not part or not data.startswith(part, offset):
            raise OSError(f'damaged or cut short after {offset} bytes')
        offset += len(part)
    thread.join()


def main(seconds, size, source, via):
    socket.setdefaulttimeout(int(seconds))
    data = os.urandom(int(size))
    link = Link(via)
    for name, sink, address in map(str.split, sys.stdin):
        try:
            sender, receiver = connect(source, sink, address)
            with sender, receiver:
                # TCP cuts what it queues to suit the window, which starts small.
                transfer(sender, receiver, data[:WARM_UP])
                before = link.received()
                transfer(sender, receiver, data)
                print(name, *(new - old for new, old in zip(link.received(), before)))
        except OSError as error:
            sys.exit(f'{name}, from {source} to {address}: {error}')


main(*sys.argv[1:])
