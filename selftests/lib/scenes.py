#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: scenes.py SECONDS SCENE ARGUMENT...

Plays both ends of a conversation between host a and its peers, and fails if what
arrives is wrong or takes longer than SECONDS. One process does it all, so that an
adapter's setting can change at an exact point.
"""

import array
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import termios
import threading
import time

from namespaces import enter, socket_on

ADDRESS = {'a': '192.0.2.1', 'b': '192.0.2.2', 'c': '192.0.2.3'}
SO_SNDBUFFORCE, SO_RCVBUFFORCE, SO_TIMESTAMPING, UDP_SEGMENT = 32, 33, 37, 103
TX_HARDWARE, RX_HARDWARE, RAW_HARDWARE, TIMESTAMP_ONLY = 0x1, 0x4, 0x40, 0x800
SIOCSHWTSTAMP, SIOCGHWTSTAMP, HWTSTAMP_TX_ON, HWTSTAMP_FILTER_ALL = 0x89b0, 0x89b1, 1, 1
BLOCK = os.urandom(1 << 16)


def connect(source='a', sink='b', buffer=1 << 19, protocol=0):
    with socket_on(sink, proto=protocol) as listener:
        near = socket_on(source, proto=protocol)
        for end in listener, near:
            end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, buffer)
            end.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 20)
        listener.listen()
        near.connect((ADDRESS[sink], listener.getsockname()[1]))
        return near, listener.accept()[0]


def receive(end, size):
    while size:
        part = end.recv(min(size, 1 << 20))
        assert part, 'the connection was closed'
        size -= len(part)


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def transfer(sender, receiver, blocks):
    in_background(sender.sendall, BLOCK * blocks)
    receive(receiver, len(BLOCK) * blocks)


def send_for_ever(sender):
    while True:
        sender.sendall(BLOCK * 4)


def adapter(number, *words):
    return subprocess.check_output(('connectx', number, *words), text=True).strip()


def stream(source, sink):
    """A flow that never pauses"""
    sender, receiver = connect(source, sink)
    in_background(send_for_ever, sender)
    receive(receiver, 1 << 62)


def both_ways():
    """A connection with small windows, beside flows that keep the lane full"""
    for _ in range(4):
        sender, receiver = connect(buffer=1 << 17)
        in_background(send_for_ever, sender)
        in_background(receive, receiver, 1 << 62)
    near, far = connect(buffer=1 << 15)
    in_background(send_for_ever, far)
    in_background(receive, near, 1 << 62)
    transfer(near, far, 6)


def borrowers():
    """One flow after another loses its route midway. None is long enough to earn a lane."""
    for _ in range(10):
        # A loan ends a second after its last packet.
        time.sleep(1.2)
        sender, receiver = connect()
        in_background(sender.sendall, BLOCK * 12)
        receive(receiver, 4 * len(BLOCK))
        enter('a')
        with open('/proc/sys/net/ipv4/route/flush', 'w') as flush:
            flush.write('1')
        receive(receiver, 8 * len(BLOCK))


def sctp():
    sender, receiver = connect(protocol=socket.IPPROTO_SCTP)
    for _ in range(12):
        transfer(sender, receiver, 4)


def has_timestamp(end):
    waiter = select.poll()
    waiter.register(end, 0)
    return waiter.poll(1000) and end.recvmsg(0, 200, socket.MSG_ERRQUEUE)[1]


def configure_timestamps(command, tx, rx):
    config = array.array('i', (0, tx, rx))
    fcntl.ioctl(socket_on('a'), command, struct.pack('16sP16x', b'ib0', config.buffer_info()[0]))
    return tuple(config[1:])


def hardware_time(messages):
    assert messages, 'a datagram got no timestamp'
    stamps, = (data for _, kind, data in messages if kind == SO_TIMESTAMPING)
    return struct.unpack('32x2q', stamps)


def stamps_both_ways():
    """By the adapter's clock, a request leaves before its answer comes."""
    wanted = HWTSTAMP_TX_ON, HWTSTAMP_FILTER_ALL
    configure_timestamps(SIOCSHWTSTAMP, *wanted)
    assert configure_timestamps(SIOCGHWTSTAMP, 0, 0) == wanted
    near, far = (socket_on(host, type=socket.SOCK_DGRAM) for host in 'ab')
    near.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING,
                    TX_HARDWARE | RX_HARDWARE | RAW_HARDWARE | TIMESTAMP_ONLY)
    far.bind(('', 319))
    near.sendto(bytes(44), (ADDRESS['b'], 319))
    request = far.recvfrom(44)
    left = hardware_time(has_timestamp(near))
    far.sendto(*request)
    came = hardware_time(near.recvmsg(44, 200)[1])
    assert (0, 0) < left < came, (left, came)


def timestamps():
    """Small flows beside 200 bulk ones, and then one of those, each get theirs."""
    configure_timestamps(SIOCSHWTSTAMP, HWTSTAMP_TX_ON, 0)
    flags = TX_HARDWARE | RAW_HARDWARE | TIMESTAMP_ONLY
    flows = [connect() for _ in range(200)]
    for sender, receiver in flows:
        sender.sendall(BLOCK[:8000])
    for _ in range(100):
        small = socket_on('a', type=socket.SOCK_DGRAM)
        small.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING, flags)
        small.sendto(bytes(44), (ADDRESS['b'], 319))
        assert has_timestamp(small), 'a datagram got no timestamp'

    sender, receiver = connect()
    transfer(sender, receiver, 8)
    sender.sendall(BLOCK * 4)
    sender.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING, flags)
    sender.sendall(BLOCK)
    receive(receiver, 5 * len(BLOCK))
    assert has_timestamp(sender), 'a TCP flow got no timestamp'


def lose_last_packet(lossy, seconds):
    sender, receiver = connect()
    transfer(sender, receiver, 8)
    time.sleep(0.3)
    adapter(lossy, 'loss_ppm=1000000')
    sender.sendall(BLOCK[:8000])
    time.sleep(float(seconds))
    adapter(lossy, 'loss_ppm=0')
    receive(receiver, 8000)


def fail_over(near, cut):
    """Prints how often the near adapter had timed out when the flow went on."""
    sender, receiver = connect()
    transfer(sender, receiver, 32)
    adapter(cut, 'cable=0')
    transfer(sender, receiver, 4)
    print(adapter(near, 'rc_timeout'))


def serve_a_dead_client(near, cut):
    """One socket sends to b and c. Prints the near adapter's timeouts, once it is empty."""
    server, client = socket_on('a', type=socket.SOCK_DGRAM), socket_on('b', type=socket.SOCK_DGRAM)
    server.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 1200)
    client.bind(('', 7000))
    for burst in range(150):
        if burst == 100:
            adapter(cut, 'cable=0')
        for host in 'bc':
            server.sendto(BLOCK[:24000], (ADDRESS[host], 7000))
        receive(client, 24000)
    while fcntl.ioctl(server, termios.TIOCOUTQ, bytes(4)) != bytes(4):
        time.sleep(0.001)
    print(adapter(near, 'rc_timeout'))


socket.setdefaulttimeout(int(sys.argv[1]))
globals()[sys.argv[2]](*sys.argv[3:])
