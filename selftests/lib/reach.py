#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: reach.py MILLISECONDS

For each line of input, sends from each of the hosts a, b and c to each other,
by IPv4 and IPv6, until all have been heard or the time is up. Prints the time
that this took, and then the pairs that were not heard.

Only its pauses count as time, so that a busy machine does not use it up.
"""

import contextlib
import itertools
import os
import socket
import sys
import time

from namespaces import socket_on

PORT = 7001
PAUSE_MS = 100
NUMBER = {'a': 1, 'b': 2, 'c': 3}


def open_socket(host):
    sock = socket_on(host, socket.AF_INET6, socket.SOCK_DGRAM)
    sock.bind(('', PORT))
    sock.setblocking(False)
    return sock


def probe():
    nonce, elapsed = os.urandom(8), 0
    silent = {nonce + f'{source}>{address}'.encode(): (source, address)
              for source, target in itertools.permutations(NUMBER, 2)
              for address in (f'::ffff:192.0.2.{NUMBER[target]}', f'2001:db8::{NUMBER[target]}')}
    while silent and elapsed < limit:
        for message, (source, address) in silent.items():
            with contextlib.suppress(OSError):
                sockets[source].sendto(message, (address, PORT))
        time.sleep(PAUSE_MS / 1000)
        elapsed += PAUSE_MS
        for sock in sockets.values():
            with contextlib.suppress(BlockingIOError):
                while True:
                    silent.pop(sock.recv(100), None)
    print(elapsed, *(message[len(nonce):].decode() for message in silent), flush=True)


limit = int(sys.argv[1])
sockets = {host: open_socket(host) for host in NUMBER}
while sys.stdin.readline():
    probe()
