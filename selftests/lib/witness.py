#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: witness.py FOLDER PEER...

Keeps sending known bytes to the peers, by TCP and UDP, and checks all that
arrives. Loss is allowed. Each intact TCP message adds its sender's address to
FOLDER/intact, and anything wrong adds a line to FOLDER/corrupt.
"""

import contextlib
import random
import socket
import sys
import threading
import time

PORT = 7000
PAUSE = 0.3
PATIENCE = 3
UDP_SEGMENT = 103
TEXT = random.Random(0).randbytes(128 << 10)
RECORD = 1000


def passage(start, length):
    return start.to_bytes(4, 'big') + TEXT[start:start + length - 4]


def note(name, text):
    with open(f'{folder}/{name}', 'a') as file:
        file.write(text)


def check(message, sender):
    start = int.from_bytes(message[:4], 'big')
    if len(message) >= 4 and message != passage(start, len(message)):
        note('corrupt', f'{len(message)} bytes from {sender}, at offset {start}\n')
    elif len(message) > 4 and start + len(message) - 4 == len(TEXT):
        note('intact', f'{sender[0]}\n')


def receive_stream(connection, sender):
    message = b''
    connection.settimeout(PATIENCE)
    with connection, contextlib.suppress(OSError):
        while part := connection.recv(len(TEXT)):
            message += part
    check(message, sender)


def serve_tcp():
    server = socket.create_server(('', PORT), family=socket.AF_INET6, dualstack_ipv6=True)
    while True:
        threading.Thread(target=receive_stream, args=server.accept()).start()


def serve_udp():
    server = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    server.bind(('', PORT))
    while True:
        check(*server.recvfrom(1 << 16))


def send(peer):
    starts = range(len(TEXT) // 2)
    with socket.socket(socket.AF_INET6 if ':' in peer else socket.AF_INET,
                       socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        udp.sendto(passage(random.choice(starts), random.choice((64, 300, 9000))), (peer, PORT))
        udp.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, RECORD)
        udp.sendto(b''.join(passage(start, RECORD) for start in random.sample(starts, 4)),
                   (peer, PORT))
    with socket.create_connection((peer, PORT), PATIENCE) as tcp:
        tcp.sendall(passage(random.choice(starts), 4 + len(TEXT)))
        tcp.shutdown(socket.SHUT_WR)
        tcp.recv(1)


def keep_sending(peer):
    while True:
        with contextlib.suppress(OSError):
            send(peer)
        time.sleep(PAUSE)


folder, *peers = sys.argv[1:]
threading.Thread(target=serve_tcp).start()
threading.Thread(target=serve_udp).start()
for address in peers:
    threading.Thread(target=keep_sending, args=(address,)).start()
