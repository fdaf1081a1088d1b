#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: bad_peer.py NETDEV GID LINK-ADDRESS CASE

Sends one kind of bad input to a link. A sound packet follows on the same
transport, and brings the name of the case to UDP port 6000. The random cases
read IPOR_FUZZ_SEED and IPOR_FUZZ_COUNT.
"""

import contextlib
import os
import random
import socket
import struct
import sys

sys.dont_write_bytecode = True
from frames import IPV4, IPV6, damaged, samples, tcp_packet, udp_packet
from roce import Peer, Rejected

QKEY = 0x7fff0b1b
SERVICE_RC, SERVICE_LANE = 0x1000000000000000, 0x1049506f52000000
REJ_INVALID_SERVICE_ID, REJ_CONSUMER_DEFINED = 8, 28
LANE_VERSION = 3
OWN_QPN = 0x4242
NEEDS_CSUM, DATA_VALID = 1, 2
GSO_TCPV4, GSO_UFO, GSO_TCPV6 = 1, 3, 4
COUNT = int(os.environ['IPOR_FUZZ_COUNT'])


def lane_header(flags=0, gso_type=0, hdr_len=0, gso_size=0, csum_start=20, csum_offset=16,
                tunnel=0):
    return struct.pack('<BB4HBx', flags, gso_type, hdr_len, gso_size,
                       csum_start, csum_offset, tunnel) + IPV4


def send_ud(frame):
    peer.send_datagram(link_qpn, QKEY, frame, OWN_QPN)


def connect(service, recv_size=65524, version=LANE_VERSION):
    hello = struct.pack('>IIBBH', OWN_QPN, recv_size, version, 0, 0)
    return peer.connect(service + link_qpn, hello, next(qpns))


def ud_short():
    for length in range(5):
        send_ud(IPV4[:length])
    send_ud(IPV4 + sound)


def ud_oversize():
    send_ud(IPV4 + udp_packet(bytes(3000)))
    send_ud(IPV4 + sound)


def rc_short():
    connection = connect(SERVICE_RC)
    for length in range(5):
        connection.send(IPV4[:length])
    connection.send(IPV4 + sound)


def rc_oversize():
    connect(SERVICE_RC).send(IPV4 + bytes(80000))
    connect(SERVICE_RC).send(IPV4 + sound)


def bad_requests():
    for service, hello in ((SERVICE_RC, {'recv_size': 0}), (SERVICE_RC, {'recv_size': 4}),
                           (SERVICE_LANE, {'recv_size': 16}), (SERVICE_LANE, {'version': 0})):
        try:
            connect(service, **hello)
        except Rejected as rejection:
            assert rejection.args == (REJ_CONSUMER_DEFINED,), rejection
        else:
            sys.exit(f'accepted {service:#x} with {hello}')
    connect(SERVICE_LANE).send(lane_header() + sound)


def other_versions():
    for version in (LANE_VERSION - 1, LANE_VERSION + 1):
        try:
            connect(SERVICE_LANE, version=version)
        except Rejected as rejection:
            assert rejection.args == (REJ_INVALID_SERVICE_ID,), rejection
        else:
            sys.exit(f'accepted version {version}')
    send_ud(IPV4 + sound)


def older_listener():
    peer.accept(struct.pack('>IIBBH', OWN_QPN, 65536, LANE_VERSION - 1, 0, 0), next(qpns))
    send_ud(IPV4 + sound)


def other_gid():
    peer.aim(socket.inet_pton(socket.AF_INET6, 'fe80::99'))
    try:
        connect(SERVICE_LANE)
    except Rejected:
        send_ud(IPV4 + udp_packet(b'stray'))
        peer.aim(address[4:])
        send_ud(IPV4 + sound)
    else:
        sys.exit('accepted')


def lane_short():
    lane = connect(SERVICE_LANE)
    for length in range(17):
        lane.send(lane_header()[:length])
    lane.send(lane_header() + sound)


def lane_headers():
    lane = connect(SERVICE_LANE)
    for header in (lane_header(DATA_VALID),
                   lane_header(NEEDS_CSUM, csum_start=0),
                   lane_header(NEEDS_CSUM, csum_start=19),
                   lane_header(NEEDS_CSUM, csum_start=39)[:-4] + IPV6,
                   lane_header(NEEDS_CSUM, csum_start=0xffff),
                   lane_header(NEEDS_CSUM, csum_offset=0xfffe),
                   lane_header(NEEDS_CSUM, csum_start=24),
                   lane_header(NEEDS_CSUM, GSO_TCPV4, 40, 1000, csum_start=24),
                   lane_header(0, GSO_TCPV4, 40, 1000),
                   lane_header(NEEDS_CSUM, GSO_TCPV4, 40, 0),
                   lane_header(NEEDS_CSUM, GSO_TCPV6, 40, 1000),
                   lane_header(NEEDS_CSUM, GSO_UFO, 40, 1000),
                   lane_header(NEEDS_CSUM, 0x7f, 40, 1000)):
        lane.send(header + tcp_packet(3000))
    lane.send(lane_header() + sound)


def lane_tunnels():
    """The peer also leaves the link's credit reports unacknowledged."""
    lane = connect(SERVICE_LANE)
    for header in (lane_header(tunnel=1),
                   lane_header(NEEDS_CSUM, tunnel=1),
                   lane_header(NEEDS_CSUM, GSO_TCPV4, 40, 1000, tunnel=1),
                   lane_header(NEEDS_CSUM, GSO_TCPV4, 40, 1000, 40, tunnel=2),
                   lane_header(NEEDS_CSUM, GSO_TCPV6, 40, 1000, 60, tunnel=1),
                   lane_header(NEEDS_CSUM, GSO_TCPV4, 40, 1000, tunnel=3)):
        lane.send(header + tcp_packet(3000))
    lane.send(lane_header() + sound)


def lane_random():
    choice = random.choice
    edges = (0, 1, 6, 16, 19, 20, 21, 40, 1000, 3038, 3039, 3040, 0x8000, 0xffff)
    lane = connect(SERVICE_LANE)
    for _ in range(COUNT):
        header = lane_header(NEEDS_CSUM, choice((0, 1, 1, 4, 5, 0x81)), choice(edges),
                             choice(edges), choice(edges + (20,) * 9), choice(edges + (16,) * 9))
        lane.send(header + choice((tcp_packet(3000), tcp_packet(0), tcp_packet(0)[:choice(edges)])))
    lane.send(lane_header() + sound)


def frames_random():
    frames = samples(OWN_QPN.to_bytes(4, 'big') + peer.gid, 4000)
    connection = connect(SERVICE_RC)
    for _ in range(COUNT):
        send_ud(damaged(random.choice(frames)))
        # Waiting for its acknowledgment also paces the datagrams.
        connection.send(damaged(random.choice(frames)))
    connection.send(IPV4 + sound)


def requests_random():
    for _ in range(COUNT):
        service = random.choice((SERVICE_RC, SERVICE_LANE))
        size = random.choice((0, 4, 16, 71, 72, 83, 84, 1 << 31, 0xffffffff, random.getrandbits(17)))
        version = random.choice((0, 2, LANE_VERSION, LANE_VERSION, 255))
        hello = random.randbytes(4) + struct.pack('>IB', size, version) + random.randbytes(83)
        valid = size >= 72 if service == SERVICE_RC else size >= 84 and version == LANE_VERSION
        try:
            peer.connect(service + link_qpn, hello, next(qpns)).close()
        except Rejected:
            assert not valid, f'rejected {service:#x} with {hello.hex()}'
        else:
            assert valid, f'accepted {service:#x} with {hello.hex()}'
    send_ud(IPV4 + sound)


def requests_flood():
    for _ in range(200):
        with contextlib.suppress(Rejected):
            last = connect(SERVICE_LANE)
    last.send(lane_header() + sound)


random.seed(os.environ['IPOR_FUZZ_SEED'])
netdev, gid, address, case = sys.argv[1:]
address = bytes.fromhex(address.replace(':', ''))
link_qpn = int.from_bytes(address[1:4], 'big')
peer = Peer(netdev, socket.inet_pton(socket.AF_INET6, gid), address[4:])
qpns = iter(range(OWN_QPN + 1, 1 << 24))
sound = udp_packet(case.encode())
globals()[case]()
