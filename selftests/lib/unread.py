#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: unread.py SECONDS FROM TO ADDRESS udp|tcp SIZE... [then COMMAND...]

For each SIZE, sends that many random bytes from host FROM to a new socket on host
TO, which does not read them. Prints SIZE and the memory that the socket is charged
for. Then runs COMMAND, and at last reads the data, which must be intact.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import termios
import time

from namespaces import socket_on

SO_RCVBUFFORCE, SO_MEMINFO = 33, 55
BUFFER = 1 << 28


def connect(source, sink, address, protocol):
    kind = {'udp': socket.SOCK_DGRAM, 'tcp': socket.SOCK_STREAM}[protocol]
    receiver = socket_on(sink, type=kind)
    receiver.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER)
    receiver.bind((address, 0))
    if protocol == 'tcp':
        receiver.listen()
    sender = socket_on(source, type=kind)
    sender.connect(receiver.getsockname())
    return sender, receiver.accept()[0] if protocol == 'tcp' else receiver


def wait_for_bytes(receiver, size):
    deadline = time.monotonic() + socket.getdefaulttimeout()
    while struct.unpack('i', fcntl.ioctl(receiver, termios.FIONREAD, bytes(4)))[0] < size:
        if time.monotonic() > deadline:
            sys.exit(f'{size} bytes did not arrive')
        time.sleep(0.001)


def main(seconds, source, sink, address, protocol, *words):
    end = words.index('then') if 'then' in words else len(words)
    socket.setdefaulttimeout(int(seconds))
    unread = []
    for size in map(int, words[:end]):
        sender, receiver = connect(source, sink, address, protocol)
        data = os.urandom(size)
        sender.sendall(data)
        wait_for_bytes(receiver, size)
        print(size, receiver.getsockopt(socket.SOL_SOCKET, SO_MEMINFO))
        unread.append((sender, receiver, data))
    if words[end:]:
        subprocess.run(words[end + 1:], check=True)
    for _, receiver, data in unread:
        if receiver.recv(len(data)) != data:
            sys.exit(f'{len(data)} bytes were damaged')


main(*sys.argv[1:])
