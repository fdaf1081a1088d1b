#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: shapes.py DEADLINE TRANSPORT PATTERN < DESTINATIONS

Sends each shape of packet to each destination, in the network that shapes.sh
builds, and checks what arrives. A line of input is "NAME HOST ADDRESS", and a
tunnel's NAME has a slash. Only combinations whose name holds PATTERN are sent.
"""

import _thread
import fcntl
import mmap
import os
import select
import socket
import struct
import sys
import time
from socket import AF_INET, AF_INET6, IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, IPPROTO_UDP
from socket import SOCK_DGRAM, SOCK_STREAM, SOL_SOCKET

from namespaces import enter, socket_on

SO_NO_CHECK, SO_SNDBUFFORCE, SO_RCVBUFFORCE, SO_ZEROCOPY = 11, 32, 33, 60
MSG_ZEROCOPY = 0x4000000
UDP_SEGMENT = 103
SCTP_NODELAY = 3
ETH_P_ALL = 3
TUNSETIFF, TUNSETOFFLOAD = 0x400454ca, 0x400454d0
IFF_TUN_WITH_VNET_HDR = 0x5001
TUN_F_TCP, TUN_F_UDP = 0x0f, 0x60

KERNEL = tuple(int(part) for part in os.uname().release.split('.')[:2])
HAS_UDP_GSO = KERNEL >= (6, 2)
# Older sockets refuse UDP GSO behind extension headers, or with no checksum offload.
HAS_UNSUMMED_UDP_GSO = KERNEL >= (6, 11)
# Not a multiple of anything, so that segments start at odd offsets.
SEGMENT = 1101
# A frame this long holds several segments.
AGGREGATE = 2 * SEGMENT
BUFFER = 4 << 20
# One experimental option, which hosts skip
IPV6_OPTIONS = bytes((0, 2, 0x1e, 20)) + bytes(20)
HOST_A = {AF_INET: '192.0.2.1', AF_INET6: '2001:db8::1'}
TRANSLATED = {'10.3.0.3': '10.2.0.7', '2001:db8:3::3': '2001:db8:2::7'}

text_file = os.memfd_create('text')
os.write(text_file, os.urandom(256 << 10))
TEXT = memoryview(mmap.mmap(text_file, 0))


def open_socket(host, *kind):
    sock = socket_on(host, *kind)
    sock.settimeout(deadline)
    sock.setsockopt(SOL_SOCKET, SO_SNDBUFFORCE, BUFFER)
    sock.setsockopt(SOL_SOCKET, SO_RCVBUFFORCE, BUFFER)
    return sock


def open_tun(host):
    enter(host)
    tun = os.open('/dev/net/tun', os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack('16sH22x', b'tun', IFF_TUN_WITH_VNET_HDR))
    fcntl.ioctl(tun, TUNSETOFFLOAD, TUN_F_TCP | TUN_F_UDP * HAS_UDP_GSO)
    return tun


def relay(source, sink):
    """As a hypervisor does, which makes GSO packets untrusted (DODGY)."""
    while True:
        os.write(sink, os.read(source, 1 << 17))


# Ways to send. Each returns the bytes that it sent.

def plainly(sock, size):
    sock.sendall(TEXT[:size])
    return TEXT[:size]


def corked(sock, size):
    sock.send(TEXT[:101], socket.MSG_MORE)
    sock.send(TEXT[101:size])
    return TEXT[:size]


def from_a_file(sock, size):
    assert os.sendfile(sock.fileno(), text_file, 3, size) == size
    return TEXT[3:3 + size]


def without_copying(sock, size):
    """Each of the 16 pieces becomes a fragment, or two."""
    pieces = [TEXT[start:start + size // 16] for start in range(7, 16 << 12, 1 << 12)]
    sock.setsockopt(SOL_SOCKET, SO_ZEROCOPY, 1)
    sock.sendmsg(pieces, (), MSG_ZEROCOPY)
    errors = select.poll()
    errors.register(sock, select.POLLERR)
    assert errors.poll(deadline * 1000), 'the pages were never released'
    sock.recvmsg(0, 256, socket.MSG_ERRQUEUE)
    return b''.join(pieces)


def by_ufo(sock, size):
    """One datagram from a virtual machine, for host a to cut into IP fragments."""
    address, port = sock.getpeername()
    ip = struct.pack('>BBHHHBBH4s4s', 0x45, 0, 28 + size, port, 0, 64, IPPROTO_UDP, 0,
                     socket.inet_aton(sock.getsockname()[0]), socket.inet_aton(address))
    ip = ip[:10] + struct.pack('>H', -int.from_bytes(ip, 'big') % 0xffff) + ip[12:]
    os.write(tuns['a'], struct.pack('=BBHHHH', 1, 3, 28, 1200, 20, 6) + ip +
             struct.pack('>HHHH', 9, port, 8 + size, 0) + TEXT[:size])
    return TEXT[:size]


# Socket options

def with_ip_options(sock):
    if sock.family == AF_INET:
        sock.setsockopt(IPPROTO_IP, socket.IP_OPTIONS, b'\1' * 8)
    else:
        sock.setsockopt(IPPROTO_IPV6, socket.IPV6_HOPOPTS, IPV6_OPTIONS)


def with_destination_options(sock):
    sock.setsockopt(IPPROTO_IPV6, socket.IPV6_DSTOPTS, IPV6_OPTIONS)


def with_no_checksum(sock):
    sock.setsockopt(SOL_SOCKET, SO_NO_CHECK, 1)


class Shape:
    """Packets from host a, or from host s by the device @via.

    A packet socket on a's device @tap clones them. It must see a frame of more
    than @longer bytes, or the stack has not made the shape.
    """
    KIND = (0, 0)
    SIZE = 0

    def __init__(self, name, *, size=None, send=plainly, option=None, via=None, tap=None,
                 longer=AGGREGATE, families=(AF_INET, AF_INET6), tunnels=False,
                 lanes_only=False):
        self.name, self.size, self.send, self.option = name, size or self.SIZE, send, option
        self.via, self.tap, self.longer = via, tap, longer
        self.families, self.tunnels, self.lanes_only = families, tunnels, lanes_only

    def run(self, family, host, address, tap):
        sender = open_socket('s' if self.via else 'a', family, *self.KIND)
        if self.via:
            sender.setsockopt(SOL_SOCKET, socket.SO_BINDTODEVICE, self.via.encode())
        if self.option:
            self.option(sender)
        with sender, open_socket(host, family, *self.KIND) as server:
            server.bind((TRANSLATED.get(address, address), 0))
            with self.connect(sender, server, (address, server.getsockname()[1])) as receiver:
                end = time.monotonic() + deadline
                self.exchange(sender, receiver)
                # TCP makes its largest packets only once its windows have grown.
                while tap and longest_frame(tap) <= self.longer:
                    assert time.monotonic() < end, f'no frame was longer than {self.longer}'
                    self.exchange(sender, receiver)


class Stream(Shape):
    SIZE = 20000

    def connect(self, sender, server, address):
        server.listen()
        sender.connect(address)
        receiver = server.accept()[0]
        receiver.settimeout(deadline)
        return receiver

    def exchange(self, sender, receiver):
        sent, received = bytes(self.send(sender, self.size)), b''
        while len(received) < len(sent) and (part := receiver.recv(len(sent))):
            received += part
        assert received == sent, 'the bytes differ'


class Tcp(Stream):
    KIND = (SOCK_STREAM, IPPROTO_TCP)

    def connect(self, sender, server, address):
        sender.setsockopt(IPPROTO_TCP, socket.TCP_MAXSEG, SEGMENT)
        sender.setsockopt(IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return super().connect(sender, server, address)


class Sctp(Stream):
    """Its GSO packets are lists of segments of any size (GSO_BY_FRAGS)."""
    KIND = (SOCK_STREAM, socket.IPPROTO_SCTP)

    def connect(self, sender, server, address):
        # Unbound, it would offer its peer every address of the host.
        sender.bind((HOST_A[sender.family], 0))
        sender.setsockopt(socket.IPPROTO_SCTP, SCTP_NODELAY, 1)
        return super().connect(sender, server, address)


class Udp(Shape):
    KIND = (SOCK_DGRAM, IPPROTO_UDP)
    SIZE = 1200
    STEP = 1 << 16

    def connect(self, sender, server, address):
        sender.connect(address)
        return server

    def exchange(self, sender, receiver):
        sent = bytes(self.send(sender, self.size))
        wanted = [sent[start:start + self.STEP] for start in range(0, len(sent), self.STEP)]
        received = [receiver.recv(1 << 16) for _ in wanted]
        assert sorted(received) == sorted(wanted), 'the datagrams differ'


class UdpGso(Udp):
    SIZE = 6000
    STEP = SEGMENT

    def connect(self, sender, server, address):
        sender.setsockopt(IPPROTO_UDP, UDP_SEGMENT, SEGMENT)
        return super().connect(sender, server, address)


SHAPES = (
    Udp('udp', tunnels=True),
    Udp('udp, inline', size=9),
    Udp('udp, corked', send=corked),
    Udp('udp, zero copy', send=without_copying),
    Udp('udp, options', option=with_ip_options),
    Udp('udp, destination options', option=with_destination_options, families=(AF_INET6,)),
    Udp('udp, no checksum', option=with_no_checksum, families=(AF_INET,)),
    Udp('udp, large', size=9000),
    UdpGso('udp gso', tunnels=True),
    UdpGso('udp gso, cloned', tap='ib0', longer=AGGREGATE * HAS_UDP_GSO),
    UdpGso('udp gso, zero copy', send=without_copying),
    UdpGso('udp gso, options', option=with_ip_options,
           families=(AF_INET, AF_INET6) if HAS_UNSUMMED_UDP_GSO else (AF_INET,)),
    Tcp('tcp'),
    # After GRO, Linux 6.12 gives a short last segment the wrong GRE checksum.
    Tcp('tcp, full segments', size=16 * SEGMENT, tunnels=True),
    Tcp('tcp, cloned', tap='ib0'),
    Tcp('tcp, from a file', send=from_a_file),
    Tcp('tcp, zero copy', send=without_copying),
    Tcp('tcp, options', option=with_ip_options),
    # Linux 6.12 cannot forward these once GRO has merged them. Lanes skip GRO.
    Tcp('tcp, destination options', option=with_destination_options, families=(AF_INET6,),
        lanes_only=True),
    Sctp('sctp'),

    UdpGso('udp gso, forwarded', via='whole', tap='whole'),
    UdpGso('udp gro', via='gro', tap='gro'),
    # Linux 6.1 segments a list without mending the headers of its tunnel.
    UdpGso('udp fraglist', via='list', tunnels=KERNEL >= (6, 12)),
    UdpGso('udp fraglist, cloned', via='list', tap='list'),
    UdpGso('udp fraglist, checksummed', via='summed', tap='summed',
           families=(AF_INET, AF_INET6) if HAS_UNSUMMED_UDP_GSO else ()),
    UdpGso('udp gso, dodgy', via='tun', tap='tun', longer=AGGREGATE * HAS_UDP_GSO),
    Udp('udp ufo', size=6000, send=by_ufo, via='tun', families=(AF_INET,)),
    Tcp('tcp gro', via='gro', tap='gro'),
    # These have too many fragments for one skb.
    Tcp('tcp gro, two members', via='gro', size=24 * SEGMENT),
    Tcp('tcp gro, many members, cloned', via='gro', size=55 * SEGMENT + 1, tap='ib0', longer=0),
    Tcp('tcp fraglist', via='list'),
    Tcp('tcp fraglist, checksummed', via='summed', tap='summed'),
    Tcp('tcp, dodgy', via='tun', tap='tun'),
    # Linux 6.1 spoils the IPv6 headers when it segments these.
    Tcp('tcp, big', size=150000, via='whole', tap='whole', longer=1 << 16,
        families=(AF_INET6,) if KERNEL >= (6, 12) else ()),
)


def open_tap(device):
    tap = open_socket('a', socket.AF_PACKET, socket.SOCK_RAW)
    tap.bind((device, ETH_P_ALL))
    tap.setblocking(False)
    return tap


def longest_frame(tap):
    longest = 0
    try:
        while True:
            longest = max(longest, tap.recv_into(bytearray(1), 1, socket.MSG_TRUNC))
    except BlockingIOError:
        return longest


def sweep(shape):
    """Returns the number of combinations."""
    tap, count = shape.tap and open_tap(shape.tap), 0
    for destination, host, address in destinations:
        family = AF_INET6 if ':' in address else AF_INET
        name = f'{shape.name} to {destination} ({address})'
        if family in shape.families and (shape.tunnels or '/' not in destination) and \
           pattern in name:
            try:
                shape.run(family, host, address, tap)
            except (AssertionError, OSError) as error:
                sys.exit(f'{name}: {error}')
            count += 1
    return count


deadline, transport, pattern = int(sys.argv[1]), sys.argv[2], sys.argv[3]
destinations = [line.split() for line in sys.stdin]
tuns = {host: open_tun(host) for host in 'sa'}
_thread.start_new_thread(relay, (tuns['s'], tuns['a']))
_thread.start_new_thread(relay, (tuns['a'], tuns['s']))
total = sum(sweep(shape) for shape in SHAPES if transport == 'lane' or not shape.lanes_only)
assert total, 'no combination has that name'
print(total, 'combinations arrived intact')
