#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: swap.py serve FILE | attach ADDRESS BYTES | churn BYTES

serve and attach make FILE into the other host's /dev/nbd0, without NBD's
handshake. churn rewrites that much memory, and checks it, until it is stopped.
It prints a line for each pass.
"""

import fcntl
import itertools
import mmap
import os
import socket
import struct
import sys

PORT = 10809
NBD_SET_SOCK, NBD_SET_SIZE, NBD_DO_IT = 0xab00, 0xab02, 0xab03
REQUEST = struct.Struct('>6xH8sQI')
REPLY = struct.pack('>II', 0x67446698, 0)
READ, WRITE = 0, 1


def serve(path):
    disk = os.open(path, os.O_RDWR)
    client, _ = socket.create_server(('', PORT)).accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    requests = client.makefile('rb')
    while request := requests.read(REQUEST.size):
        command, cookie, offset, length = REQUEST.unpack(request)
        if command == WRITE:
            os.pwrite(disk, requests.read(length), offset)
        client.sendall(REPLY + cookie + os.pread(disk, length if command == READ else 0, offset))


def attach(address, size):
    server = socket.create_connection((address, PORT))
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    device = os.open('/dev/nbd0', os.O_RDWR)
    fcntl.ioctl(device, NBD_SET_SIZE, int(size))
    fcntl.ioctl(device, NBD_SET_SOCK, server.fileno())
    fcntl.ioctl(device, NBD_DO_IT)


def churn(size):
    memory = mmap.mmap(-1, int(size), mmap.MAP_PRIVATE)
    for turn in itertools.count():
        for start in range(0, len(memory), mmap.PAGESIZE):
            page = slice(start, start + mmap.PAGESIZE)
            old, new = (struct.pack('II', start, n) * (mmap.PAGESIZE // 8) for n in (turn, turn + 1))
            assert not turn or memory[page] == old
            memory[page] = new
        print(turn, flush=True)


globals()[sys.argv[1]](*sys.argv[2:])
