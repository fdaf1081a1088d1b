#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: pauses.py FLOWS FROM TO ADDRESS

Keeps that many bulk TCP flows going from host FROM to ADDRESS on host TO, and checks
each byte. Prints "ready" once all have delivered. After SIGUSR1 it waits until each has
delivered anew, and prints the longest time that any has stood still, in ms.
"""

import os
import select
import signal
import socket
import sys
import time

from namespaces import socket_on

# Each flow waits while the guest's one processor moves the others' blocks. On the debug
# kernel, blocks of 64 KiB would add a quarter of a second or more to every pause.
BLOCK = os.urandom(1 << 14)
REST = 0.05  # seconds between a flow's blocks, which keeps the guest's CPU from filling


class Flow:
    def __init__(self, source, listener):
        self.sender = socket_on(source, socket.AF_INET)
        self.sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * len(BLOCK))
        self.sender.connect(listener.getsockname())
        self.receiver = listener.accept()[0]
        self.due = b''
        self.delivered = self.longest_pause = 0

    def fileno(self):
        return self.receiver.fileno()

    def send(self):
        if not self.due:
            self.sender.sendall(BLOCK)
            self.due = BLOCK

    def receive(self):
        part = self.receiver.recv(len(BLOCK))
        if not part or not self.due.startswith(part):
            sys.exit('a flow is damaged or cut short')
        self.due = self.due[len(part):]
        if not self.due:
            now = time.monotonic()
            self.longest_pause = max(self.longest_pause, now - (self.delivered or now))
            self.delivered = now


def run_round(flows):
    end = time.monotonic() + REST
    for flow in flows:
        flow.send()
    while (left := end - time.monotonic()) > 0:
        for flow in select.select(flows, [], [], left)[0]:
            flow.receive()


def deliver_anew(flows):
    start = time.monotonic()
    while any(flow.delivered < start for flow in flows):
        run_round(flows)


def main(count, source, sink, address):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    listener = socket_on(sink, socket.AF_INET)
    listener.bind((address, 0))
    listener.listen()
    flows = [Flow(source, listener) for _ in range(int(count))]
    deliver_anew(flows)
    print('ready', flush=True)
    while not signal.sigpending():
        run_round(flows)
    deliver_anew(flows)
    print(round(1000 * max(flow.longest_pause for flow in flows)))


main(*sys.argv[1:])
