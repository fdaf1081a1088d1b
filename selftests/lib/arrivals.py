# SPDX-License-Identifier: GPL-2.0
"""Flows between the hosts of receivers.sh, and the traits of what arrives.

A trait is a phrase that holds or not whatever the timing. How many packets GRO
merges is none, but that it merges some is.
"""

import array
import contextlib
import fcntl
import os
import select
import socket
import struct
from socket import AF_INET, AF_INET6, IPPROTO_GRE, IPPROTO_TCP, IPPROTO_UDP
from socket import SOCK_DGRAM, SOCK_STREAM, SOL_SOCKET

from namespaces import enter

SO_SNDBUFFORCE, SO_RCVBUFFORCE, SO_TIMESTAMPING = 32, 33, 37
RX_AND_RAW_HARDWARE = 0x44
UDP_NO_CHECK6_RX, UDP_SEGMENT, UDP_GRO = 102, 103, 104
SOL_PACKET, PACKET_STATISTICS, PACKET_IGNORE_OUTGOING, ETH_P_ALL = 263, 6, 23, 3
TCPI_DATA_SEGS_IN, TCPI_RCV_OOOPACK = 152, 224
SIOCETHTOOL, ETHTOOL_GSTRINGS, ETHTOOL_GSTATS, ETH_SS_STATS = 0x8946, 0x1b, 0x1d, 1
NAME_SIZE, MAX_COUNTERS = 32, 4096
TUNSETIFF, IFF_TUN_WITH_VNET_HDR, VNET_NEEDS_CSUM = 0x400454ca, 0x5001, 1

DEADLINE = int(os.environ['IPOR_TEST_DEADLINE'])
# xdp.bpf.c drops IPv4's UDP to this port.
PORT = 7001
BUFFER = 1 << 20
MAX_HEADERS = 300
GRO_MAX_DATAGRAMS = 64
TEXT = os.urandom(BUFFER)

scratch = memoryview(bytearray(BUFFER))


def family_of(address):
    return AF_INET6 if ':' in address else AF_INET


def open_socket(host, *kind, buffer=BUFFER):
    enter(host)
    sock = socket.socket(*kind)
    sock.settimeout(DEADLINE)
    sock.setsockopt(SOL_SOCKET, SO_SNDBUFFORCE, buffer)
    sock.setsockopt(SOL_SOCKET, SO_RCVBUFFORCE, buffer)
    return sock


def open_udp(host, family, port, gro=False):
    sock = open_socket(host, family, SOCK_DGRAM)
    if family == AF_INET6:
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        sock.setsockopt(IPPROTO_UDP, UDP_NO_CHECK6_RX, 1)
    if gro:
        sock.setsockopt(IPPROTO_UDP, UDP_GRO, 1)
    sock.bind(('', port))
    return sock


def link_ioctl(host, command, words):
    with open_socket(host) as sock:
        fcntl.ioctl(sock, command, struct.pack('16sP16x', b'ib0', words.buffer_info()[0]))
    return words


def link_counters(host, *wanted):
    def ethtool(size, *request):
        words = array.array('I', request)
        words.frombytes(bytes(size * MAX_COUNTERS))
        return link_ioctl(host, SIOCETHTOOL, words).tobytes()

    names = ethtool(NAME_SIZE, ETHTOOL_GSTRINGS, ETH_SS_STATS, 0)[12:]
    values = ethtool(8, ETHTOOL_GSTATS, 0)[8:]
    return [struct.unpack_from('Q', values, 8 * (names.index(key) // NAME_SIZE))[0]
            for key in (name.encode().ljust(NAME_SIZE, b'\0') for name in wanted)]


def waiting(sock):
    """Yields the data and the control messages of each read."""
    sock.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            length, controls, _, _ = sock.recvmsg_into([scratch], 256)
            yield scratch[:length], {kind: value for _, kind, value in controls}


def datagrams(sock, traits):
    """Yields the waiting datagrams, and splits those that UDP_GRO has merged."""
    for data, controls in waiting(sock):
        size = len(data)
        if UDP_GRO in controls:
            size, = struct.unpack('i', controls[UDP_GRO])
            traits.add('read merged')
            if len(data) > GRO_MAX_DATAGRAMS * size:
                traits.add('read more datagrams at once than GRO merges')
        for start in range(0, len(data), size):
            yield bytes(data[start:start + size])


def sums_up(data, pseudo_header=0):
    return ((int.from_bytes(data, 'big') << len(data) % 2 * 8) + pseudo_header) % 0xffff == 0


def transport_sums_up(data, addresses, protocol):
    return sums_up(data, int.from_bytes(addresses, 'big') + protocol + len(data))


def outer_headers_sum_up(packet):
    if packet[0] >> 4 == 4:
        start, protocol, addresses = (packet[0] & 15) * 4, packet[9], packet[12:20]
        if not sums_up(packet[:start]):
            return False
    else:
        start, protocol, addresses = 40, packet[6], packet[8:40]
    rest = packet[start:]
    if protocol == IPPROTO_UDP and any(rest[6:8]):
        return transport_sums_up(rest, addresses, protocol)
    return protocol != IPPROTO_GRE or not rest[0] & 0x80 or sums_up(rest)


def dscp_and_ttl(packet):
    if packet[0] >> 4 == 4:
        return packet[1] >> 2, packet[8]
    return (packet[0] << 2 | packet[1] >> 6) & 63, packet[7]


class Flow(contextlib.ExitStack):
    """Subclasses give it a sender, a protocol and a segment size."""

    def __init__(self):
        super().__init__()
        self.traits = set()

    def connect(self, address):
        self.address = address
        with contextlib.suppress(BlockingIOError):
            self.sender.connect((address, PORT))
        source, port = self.sender.getsockname()[:2]
        self.ports = struct.pack('>HH', port, PORT)
        self.addresses = b''.join(socket.inet_pton(self.sender.family, end)
                                  for end in (source, address))

    def find(self, packet):
        """Returns where the flow's TCP or UDP header starts in any wrapping, or -1."""
        return bytes(packet[:MAX_HEADERS]).find(self.ports)

    def inspect(self, packet, observer, has_ip_header=False):
        rest = packet[self.find(packet):]
        header = 8 if self.protocol == IPPROTO_UDP else (rest[12] >> 4) * 4
        # GRO leaves the checksums of a merged packet unfinished.
        if len(rest) - header > self.segment:
            self.traits.add(f'{observer} sees merged packets')
        elif (not transport_sums_up(rest, self.addresses, self.protocol) or
              has_ip_header and not outer_headers_sum_up(packet)):
            self.traits.add(f'{observer} sees bad checksums')

    @contextlib.contextmanager
    def captured(self, host='b', limit=65535, timestamps=False):
        """Adds the traits that tcpdump would show. GRO stays within @limit."""
        with open_socket(host, socket.AF_PACKET, SOCK_DGRAM, buffer=16 * BUFFER) as tap:
            tap.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
            if timestamps:
                tap.setsockopt(SOL_SOCKET, SO_TIMESTAMPING, RX_AND_RAW_HARDWARE)
            tap.bind(('ib0' if host == 'b' else 'eth0', ETH_P_ALL))
            yield
            _, dropped = struct.unpack('II', tap.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))
            assert not dropped, f'the capture on {host} has overflowed'
            self.longest, marks = 0, set()
            for packet, controls in waiting(tap):
                if self.find(packet) < 0:
                    continue
                self.inspect(packet, host, has_ip_header=True)
                self.longest = max(self.longest, len(packet))
                marks.add(dscp_and_ttl(packet))
                if timestamps:
                    stamped = any(controls.get(SO_TIMESTAMPING, b'')[32:])
                    self.traits.add('timestamps' if stamped else 'no timestamps')
        assert self.longest, f'the capture on {host} is empty'
        self.traits.update(f'{host} sees DSCP {dscp} and TTL {ttl}' for dscp, ttl in marks)
        if self.longest > limit:
            self.traits.add(f'{host} sees packets of over {limit} bytes')


class Tcp(Flow):
    """A connection from host a. @options are arguments for the sender's setsockopt()."""
    protocol = IPPROTO_TCP
    keeps_order = True

    def __init__(self, address, sink='b', options=(), program=None):
        super().__init__()
        self.program = program
        self.sender = self.enter_context(open_socket('a', family_of(address), SOCK_STREAM))
        self.sender.setsockopt(IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for option in options:
            self.sender.setsockopt(*option)
        self.sender.setblocking(False)
        with open_socket(sink, family_of(address), SOCK_STREAM) as listener:
            listener.setsockopt(SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.setsockopt(SOL_SOCKET, socket.SO_OOBINLINE, 1)
            # A reset leaves nothing to be sent again while later flows are counted.
            listener.setsockopt(SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0))
            listener.bind(('', PORT))
            listener.listen()
            self.connect(address)
            self.wait(listener)
            self.receiver = self.enter_context(listener.accept()[0])

    @property
    def segment(self):
        return self.sender.getsockopt(IPPROTO_TCP, socket.TCP_MAXSEG)

    def wait(self, sock):
        sources = [sock, self.program] if self.program else [sock]
        while True:
            ready = select.select(sources, (), (), DEADLINE)[0]
            assert ready, f'the flow to {self.address} has stalled'
            if sock in ready:
                return
            self.program.relay(self)

    def info(self, offset):
        info = self.receiver.getsockopt(IPPROTO_TCP, socket.TCP_INFO, 256)
        return struct.unpack_from('I', info, offset)[0]

    def send(self, size, flags=0):
        assert self.sender.send(TEXT[:size], flags) == size

    def receive(self, size):
        offset = 0
        while offset < size:
            self.wait(self.receiver)
            part = scratch[:self.receiver.recv_into(scratch)]
            assert part and TEXT.startswith(part, offset), 'damaged or cut short'
            offset += len(part)

    def transfer(self, size, flags=0):
        before = self.info(TCPI_DATA_SEGS_IN)
        self.send(size, flags)
        self.receive(size)
        self.traits.add('intact')
        if self.keeps_order and self.info(TCPI_RCV_OOOPACK):
            self.traits.add('gaps')
        # A program does not tell the kernel how many segments it has written at once.
        if not self.program and self.info(TCPI_DATA_SEGS_IN) - before < size / self.segment:
            self.traits.add('TCP counts too few segments')


class Udp(Flow):
    """Numbered datagrams, sent by GSO."""
    protocol = IPPROTO_UDP

    def __init__(self, source, address, sink='b', gro=False, options=(), segment=1200):
        super().__init__()
        self.segment, self.sent = segment, []
        family = family_of(address)
        self.receiver = self.enter_context(open_udp(sink, family, PORT, gro))
        self.sender = self.enter_context(open_socket(source, family, SOCK_DGRAM))
        self.sender.setsockopt(IPPROTO_UDP, UDP_SEGMENT, segment)
        for option in options:
            self.sender.setsockopt(*option)
        self.connect(address)

        self.finish = self.enter_context(open_udp(sink, family, PORT + 100))
        self.marker = self.enter_context(open_socket(source, family, SOCK_DGRAM))
        self.marker.setsockopt(IPPROTO_UDP, UDP_SEGMENT, 1)
        self.marker.connect((address, PORT + 100))

    def send(self, count, last=None):
        """The last datagram of the @count may be shorter."""
        sizes = [self.segment] * (count - 1) + [last or self.segment]
        burst = [struct.pack('>H', number) + TEXT[number:number + size - 2]
                 for number, size in enumerate(sizes, len(self.sent))]
        self.sender.send(b''.join(burst))
        self.sent += burst

    def settle(self):
        """No filter stops the markers. The first may overtake what GRO holds."""
        for _ in range(2):
            self.marker.send(b'12')
            assert self.finish.recv(9) + self.finish.recv(9) == b'12'

    def transfer(self, count=20):
        self.send(count)
        self.send(1, last=333)
        self.send(count, last=101)
        self.send(1)
        self.settle()

    def receive(self):
        arrived = list(datagrams(self.receiver, self.traits))
        numbers = [int.from_bytes(data[:2], 'big') for data in arrived]
        self.traits.add(f'{len(arrived)} of {len(self.sent)} arrive, '
                        f'{sum(number % 2 for number in numbers)} of them odd')
        if not set(arrived) <= set(self.sent):
            self.traits.add('damaged')
        if numbers != sorted(set(numbers)):
            self.traits.add('out of order')


class Program(contextlib.ExitStack):
    """The end of a tunnel in user space, which writes the inner packets to a tun."""

    def __init__(self, host, sock):
        super().__init__()
        self.socket = self.enter_context(sock)
        enter(host)
        self.tun = self.enter_context(open('/dev/net/tun', 'wb', buffering=0))
        fcntl.ioctl(self.tun, TUNSETIFF, struct.pack('16sH22x', b'tun', IFF_TUN_WITH_VNET_HDR))

    def fileno(self):
        return self.socket.fileno()

    def relay(self, flow):
        header = 20 if flow.sender.family == AF_INET else 40
        for packet in datagrams(self.socket, flow.traits):
            start = flow.find(packet)
            if start < 0:
                continue
            flow.inspect(packet, 'the program')
            # The stack is told not to verify the sum, so a bad one costs no stall.
            self.tun.write(struct.pack('=BB4xHH', VNET_NEEDS_CSUM, 0, header, 16) +
                           packet[start - header:])
