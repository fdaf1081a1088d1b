#!/usr/bin/python3 -BES
# SPDX-License-Identifier: GPL-2.0
"""Usage: receivers.py stock|ipor FOLDER REGEX...

Sends to each receiver whose name matches every REGEX, in the network that
receivers.sh builds, and prints a line for each trait of what arrives. It fails if a
flow is stuck or damaged, or does not cross a lane whole where it should.

FOLDER/tunnels has lines of "NUMBER NAME CARRIER OUTER-VERSION INNER-VERSIONS", and
FOLDER/a.link the commands of ip that bring host a's link up.
"""

import array
import contextlib
import ctypes
import os
import re
import select
import socket
import struct
import sys
import time
from socket import AF_INET, AF_INET6, IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, IPPROTO_UDP
from socket import SOCK_RAW, SOL_SOCKET

from arrivals import DEADLINE, PORT, Program, Tcp, Udp
from arrivals import family_of, link_counters, link_ioctl, open_socket, open_udp, waiting
from namespaces import enter

SO_ATTACH_FILTER, IP_MTU_DISCOVER, IP_PMTUDISC_OMIT = 26, 10, 5
UDP_ENCAP, UDP_ENCAP_L2TPINUDP = 100, 3
SIOCSHWTSTAMP, HWTSTAMP_FILTER_ALL = 0x89b0, 1
RTM_SETLINK, REQUEST_AND_ACK = 19, 0x5
IFLA_GSO_MAX_SIZE, IFLA_GRO_MAX_SIZE = 41, 58
IFLA_GSO_IPV4_MAX_SIZE, IFLA_GRO_IPV4_MAX_SIZE = 63, 64

KERNEL = tuple(int(part) for part in os.uname().release.split('.')[:2])
KIB = 1024
BULK, BIG_BULK, WHOLE = 96 * KIB, 512 * KIB, 16 * KIB
# Fewer datagrams than this are handshakes and neighbour discovery, and no bulk.
STRAY = 8
XDP_OBJECT = os.path.join(os.path.dirname(__file__), '..', 'xdp.bpf.o')

B = {4: '192.0.2.2', 6: '2001:db8::2'}
C = {4: '203.0.113.3', 6: '2001:db8:1::3'}
# Host b's route to these addresses of c has an MTU of 1280.
C_NARROW = {4: '203.0.113.4', 6: '2001:db8:1::4'}
SENDERS = {('a', 4): '192.0.2.1', ('a', 6): '2001:db8::1',
           ('s', 4): '10.0.0.9', ('s', 6): '2001:db8:3::9'}
TUNNEL_END = {4: '198.51.100.7', 6: '2001:db8:2::7'}
INSIDE = {'b': {4: '172.16.{}.2', 6: 'fd00:{}::2'}, 'c': {4: '172.17.{}.3', 6: 'fd01:{}::3'}}

receivers = []


def receiver(function):
    """The function yields a name and a flow, for each flow that it has sent."""
    receivers.append(function)
    return function


# Settings

def start(host, command, output=None):
    enter(host)
    words = command.split()
    return os.posix_spawnp(words[0], words, os.environ,
                           file_actions=[(os.POSIX_SPAWN_DUP2, output or 2, 1)])


def run(host, command, meanwhile=None):
    pid = start(host, command)
    while not (ended := os.waitpid(pid, os.WNOHANG if meanwhile else 0))[0]:
        meanwhile()
    assert ended[1] == 0, f'"{command}" failed'


def output_of(host, command):
    with open(os.memfd_create('output')) as output:
        pid = start(host, command, output.fileno())
        assert os.waitpid(pid, 0)[1] == 0, f'"{command}" failed'
        output.seek(0)
        return output.read()


@contextlib.contextmanager
def setting(command, undo, meanwhile=None):
    run('b', command, meanwhile)
    try:
        yield
    finally:
        run('b', undo)


def feature(name, value, meanwhile=None):
    return setting(f'ethtool -K ib0 {name} {value}',
                   f'ethtool -K ib0 {name} {"on" if value == "off" else "off"}', meanwhile)


def generic_xdp(meanwhile=None):
    return setting(f'ip link set ib0 xdpgeneric object {XDP_OBJECT} program linear',
                   'ip link set ib0 xdpgeneric off', meanwhile)


def nft(rules, hook='input', family='inet'):
    return setting(f'nft table {family} t {{ chain c {{ type filter hook {hook} priority 0; '
                   f'{rules}; }}; }}', 'nft flush ruleset')


@contextlib.contextmanager
def tc(*filters):
    with setting('tc qdisc add dev ib0 ingress', 'tc qdisc del dev ib0 ingress'):
        for words in filters:
            run('b', f'tc filter add dev ib0 ingress {words}')
        yield


def drop_rule(flow_type):
    return setting(f'ethtool -N ib0 flow-type {flow_type} dst-port {PORT} action -1 loc 1',
                   'ethtool -N ib0 delete 1')


@contextlib.contextmanager
def hardware_timestamps():
    link_ioctl('b', SIOCSHWTSTAMP, array.array('i', (0, 0, HWTSTAMP_FILTER_ALL)))
    try:
        yield
    finally:
        link_ioctl('b', SIOCSHWTSTAMP, array.array('i', (0, 0, 0)))


@contextlib.contextmanager
def size_limit(host, attribute, size):
    """Debian 12's ip lacks the attributes for IPv4, and Linux before 6.3 ignores them."""
    def set_to(size):
        with open_socket(host, socket.AF_NETLINK, SOCK_RAW) as kernel:
            body = struct.pack('4xi8xHHI', socket.if_nametoindex('ib0'), 8, attribute, size)
            kernel.send(struct.pack('IHH8x', 16 + len(body), RTM_SETLINK, REQUEST_AND_ACK) + body)
            assert not any(kernel.recv(4096)[16:20]), f'the link refuses a limit of {size}'

    set_to(size)
    try:
        yield
    finally:
        set_to(64 * KIB)


@contextlib.contextmanager
def big_tcp():
    """Stock's link refuses this."""
    with contextlib.ExitStack() as stack:
        for host in 'ab' if driver == 'ipor' else '':
            for attribute in IFLA_GSO_MAX_SIZE, IFLA_GSO_IPV4_MAX_SIZE:
                stack.enter_context(size_limit(host, attribute, 256 * KIB))
        yield


# Lanes

def attempts(failure):
    deadline = time.monotonic() + DEADLINE
    while True:
        yield
        assert time.monotonic() < deadline, failure


def restart_sender():
    """Host a forgets that b has refused a lane, which it would heed for a minute."""
    run('a', 'ip link set ib0 down')
    run('a', f'ip -batch {folder}/a.link')
    for _ in attempts('no carrier'):
        if 'state UP' in output_of('a', 'ip link show ib0'):
            return
        time.sleep(0.05)


def bulk_takes_lane(flow, size):
    before, = link_counters('b', 'rx_ud_packets')
    flow.send(size)
    flow.receive(size)
    return link_counters('b', 'rx_ud_packets')[0] - before < STRAY


def open_lane():
    """Only bulk earns a lane, so this sends some until one carries it."""
    global refusals

    if driver == 'stock':
        return
    for _ in attempts('no lane opens'):
        if (count := link_counters('b', 'conn_refused')[0]) != refusals:
            refusals = count
            restart_sender()
        with Tcp(B[4]) as flow:
            if bulk_takes_lane(flow, BULK) or bulk_takes_lane(flow, BIG_BULK):
                return


def crosses_whole(flow):
    """Large packets alone prove nothing, since GRO makes them of segments too."""
    names = ('rx_lane_packets', 'rx_ud_packets', 'rx_lane_segmented')
    if driver == 'stock':
        bulk(flow)
        return
    before = link_counters('b', *names)
    bulk(flow)
    messages, datagrams, cut = (new - old for new, old in zip(link_counters('b', *names), before))
    assert messages and datagrams < STRAY and not cut and flow.longest >= WHOLE, \
        (f'not whole to {flow.address}: {messages} messages, of which {cut} were segmented, '
         f'and {datagrams} datagrams; the longest packet had {flow.longest} bytes')


# TCP

def bulk(flow, size=BULK, **capture):
    """A packet of one segment has no GSO to do, but may have a checksum to finish."""
    with flow.captured(**capture):
        flow.transfer(size)
        flow.transfer(333)
        flow.transfer(flow.segment)


def tcp_flows(action=bulk, addresses=B, sink='b', options=None, versions=(4, 6)):
    for version in versions:
        with Tcp(addresses[version], sink, options[version] if options else ()) as flow:
            action(flow)
            yield f'IPv{version}', flow


def tcp_across(change, **capture):
    """The setting changes under connections whose bulk takes the lane."""
    with Tcp(B[4]) as ipv4, Tcp(B[6]) as ipv6:
        def meanwhile():
            ipv4.transfer(BULK)
            # The command needs the processor too.
            time.sleep(0.02)

        ipv4.transfer(BULK)
        ipv6.transfer(BULK)
        with change(meanwhile):
            for name, flow in ('IPv4', ipv4), ('IPv6', ipv6):
                bulk(flow, **capture)
                yield name, flow


@receiver
def tcp_local():
    yield from tcp_flows(crosses_whole)


@receiver
def tcp_forwarded():
    def action(flow):
        with flow.captured('c'):
            bulk(flow)
        crosses_whole(flow)

    yield from tcp_flows(action, C, 'c')


@receiver
def tcp_forwarded_to_a_smaller_mtu():
    def action(flow):
        flow.send(BULK)
        flow.receive(BULK)
        flow.traits.add(f'segments of {flow.segment} bytes')

    # Host a must learn the MTU anew.
    run('a', 'ip route flush cache')
    run('a', 'ip -6 route flush cache')
    yield from tcp_flows(action, C_NARROW, 'c')


@receiver
def tcp_with_small_segments():
    option = [(IPPROTO_TCP, socket.TCP_MAXSEG, 301)]
    yield from tcp_flows(lambda flow: bulk(flow, 32 * KIB), options={4: option, 6: option})


@receiver
def tcp_with_dscp_and_ttl():
    yield from tcp_flows(crosses_whole, options={
        4: [(IPPROTO_IP, socket.IP_TOS, 0x68), (IPPROTO_IP, socket.IP_TTL, 7)],
        6: [(IPPROTO_IPV6, socket.IPV6_TCLASS, 0x68), (IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS, 7)]})


# IPv6's is an experimental option, which hosts skip.
IP_OPTIONS = {4: [(IPPROTO_IP, socket.IP_OPTIONS, b'\1' * 8)],
              6: [(IPPROTO_IPV6, socket.IPV6_DSTOPTS, bytes((0, 0, 0x1e, 4, 0, 0, 0, 0)))]}


@receiver
def tcp_with_ip_options():
    yield from tcp_flows(options=IP_OPTIONS)


@receiver
def tcp_with_urgent_data():
    def action(flow):
        flow.transfer(BULK)
        with flow.captured():
            flow.transfer(32 * KIB, socket.MSG_OOB)

    yield from tcp_flows(action)


@receiver
def tcp_at_a_raw_socket():
    def action(flow):
        with open_socket('b', flow.sender.family, SOCK_RAW, IPPROTO_TCP) as raw:
            bulk(flow)
            for packet, _ in waiting(raw):
                if flow.find(packet) >= 0:
                    flow.inspect(packet, 'the socket')

    yield from tcp_flows(action)


@receiver
def tcp_with_gro_off():
    yield from tcp_across(lambda meanwhile: feature('gro', 'off', meanwhile))


@receiver
def tcp_with_rx_checksums_off():
    yield from tcp_across(lambda meanwhile: feature('rx', 'off', meanwhile))


@receiver
def tcp_with_gro_lists():
    with feature('rx-gro-list', 'on'):
        yield from tcp_flows(addresses=C, sink='c')


@receiver
def tcp_with_generic_xdp():
    yield from tcp_across(generic_xdp)


@receiver
def tcp_with_small_gro_max_size():
    yield from tcp_across(lambda _: size_limit('b', IFLA_GRO_MAX_SIZE, 8 * KIB), limit=8 * KIB)


@receiver
def tcp_with_small_gro_ipv4_max_size():
    # Older kernels have no such limit.
    if KERNEL >= (6, 3):
        with size_limit('b', IFLA_GRO_IPV4_MAX_SIZE, 8 * KIB):
            yield from tcp_flows(lambda flow: bulk(flow, limit=8 * KIB), versions=[4])


def big_flows(limits):
    def action(flow):
        # A lane may close for the new limits only once it has carried some more.
        flow.transfer(BIG_BULK)
        open_lane()
        bulk(flow, BIG_BULK, limit=limits[flow.sender.family])

    with big_tcp():
        yield from tcp_flows(action)


@receiver
def big_tcp_without_big_gro():
    yield from big_flows({AF_INET: 64 * KIB, AF_INET6: 64 * KIB})


@receiver
def big_tcp_with_some_big_gro():
    # IPv4 has a limit of its own since Linux 6.3, and no big packets before.
    with size_limit('b', IFLA_GRO_MAX_SIZE, 100 * KIB):
        yield from big_flows({AF_INET: 64 * KIB, AF_INET6: 100 * KIB})


# Only the vendor's datapath has what the names with "adapter" need.
@receiver
def adapter_stamps_tcp():
    yield from tcp_across(lambda _: hardware_timestamps(), timestamps=True)


@receiver
def adapter_drops_tcp():
    for version in 4, 6:
        open_lane()
        with Tcp(B[version]) as flow, Udp('a', B[version]) as other:
            flow.transfer(BULK)
            with drop_rule(f'tcp{version}'):
                flow.send(BULK)
                other.settle()
                passed = select.select([flow.receiver], (), (), 0)[0]
                flow.traits.add('passes the rule' if passed else 'is dropped')
            yield f'IPv{version}', flow


# UDP

def plainly(flow):
    with flow.captured():
        flow.transfer()


def udp_flows(action=plainly, addresses=B, versions=(4, 6), options=None, **arguments):
    """Host a sends its own datagrams, and forwards those of s."""
    for source, version in SENDERS:
        if version not in versions:
            continue
        with Udp(source, addresses[version], options=options[version] if options else (),
                 **arguments) as flow:
            action(flow)
            flow.receive()
            yield f'IPv{version} from {source}', flow


@receiver
def udp_at_a_plain_socket():
    yield from udp_flows()


@receiver
def udp_at_a_gro_socket():
    yield from udp_flows(gro=True)


@receiver
def udp_in_more_segments_than_gro_merges():
    # Older sockets send no more than GRO merges.
    count = 100 if KERNEL >= (6, 9) else 64
    yield from udp_flows(lambda flow: flow.transfer(count), gro=True, segment=400)


@receiver
def udp_with_ip_options_at_a_gro_socket():
    yield from udp_flows(gro=True, options=IP_OPTIONS, versions=[4])


@receiver
def udp_beside_a_gro_socket():
    def action(flow):
        with open_udp('b', flow.sender.family, PORT + 1, gro=True):
            plainly(flow)

    yield from udp_flows(action)


@receiver
def udp_at_a_socket_filter():
    def action(flow):
        # This passes a datagram only if its number is odd.
        code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *words) for words in (
            (0x30, 0, 0, 9), (0x45, 0, 1, 1), (0x06, 0, 0, 1 << 20), (0x06, 0, 0, 0))))
        flow.receiver.setsockopt(SOL_SOCKET, SO_ATTACH_FILTER,
                                 struct.pack('HP', 4, ctypes.addressof(code)))
        flow.transfer()

    yield from udp_flows(action)


@receiver
def udp_at_a_raw_socket():
    def action(flow):
        with open_socket('b', flow.sender.family, SOCK_RAW, IPPROTO_UDP) as raw:
            flow.transfer()
            packets = [bytes(packet) for packet, _ in waiting(raw) if flow.find(packet) >= 0]
        flow.traits.add(f'the socket reads {len(packets)}')
        for packet in packets:
            flow.inspect(packet, 'the socket')

    yield from udp_flows(action)


def with_bad_checksum(flow):
    with open_socket('a', flow.sender.family, SOCK_RAW, IPPROTO_UDP) as raw:
        flow.transfer()
        good = -(int.from_bytes(flow.addresses + flow.ports, 'big') + IPPROTO_UDP + 2 * 108)
        raw.sendto(flow.ports + struct.pack('>HH100x', 108, (good + 1) % 0xffff or 1),
                   (flow.address, 0))
        flow.settle()


@receiver
def udp_with_a_bad_checksum():
    yield from udp_flows(with_bad_checksum)


@receiver
def udp_at_a_closed_port():
    def refused():
        words = output_of('b', 'nstat -asz UdpNoPorts Udp6NoPorts').split()
        return int(words[2]) + int(words[5])

    def action(flow):
        before = refused()
        flow.receiver.connect((flow.sender.getsockname()[0], 9))
        # The first error that comes back would fail the next send.
        flow.send(20)
        flow.settle()
        flow.traits.add(f'{refused() - before} find no socket')

    yield from udp_flows(action)


@receiver
def udp_forwarded():
    yield from udp_flows(addresses=C, sink='c')


@receiver
def udp_forwarded_with_gro():
    with feature('rx-udp-gro-forwarding', 'on'):
        yield from udp_flows(addresses=C, sink='c')


@receiver
def udp_forwarded_with_gro_lists():
    # Linux 6.1 warns and loses these, with stock too.
    if KERNEL >= (6, 12):
        with feature('rx-gro-list', 'on'):
            yield from udp_flows(addresses=C, sink='c')


@receiver
def udp_fragmented_by_the_router():
    yield from udp_flows(Udp.transfer, C_NARROW, sink='c', versions=[4], segment=1400,
                         options={4: [(IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_OMIT)]})


@receiver
def udp_at_a_gro_socket_with_gro_off():
    with feature('gro', 'off'):
        yield from udp_flows(gro=True)


@receiver
def udp_at_an_nft_rule_for_length():
    with nft('udp length > 1500 drop'):
        yield from udp_flows(Udp.transfer)


@receiver
def udp_at_an_nft_rule_for_content():
    with nft(f'udp dport {PORT} @th,72,8 & 1 == 0 drop'):
        yield from udp_flows(Udp.transfer)


@receiver
def udp_at_an_nft_rate_limit():
    with nft('; '.join(f'{"ip" if version == 4 else "ip6"} saddr {address} udp dport {PORT} '
                       'limit rate over 1/day burst 10 packets drop'
                       for (_, version), address in SENDERS.items())):
        yield from udp_flows(Udp.transfer)


@receiver
def udp_at_an_nft_counter():
    with nft(f'udp dport {PORT} counter', 'ingress device ib0', 'netdev'):
        for name, flow in udp_flows(Udp.transfer):
            counter = output_of('b', 'nft list ruleset')
            flow.traits.add(counter[counter.index('packets'):].splitlines()[0])
            yield name, flow


@receiver
def udp_at_a_routers_nft_rule():
    with nft('meta length > 1500 drop', 'forward'):
        yield from udp_flows(Udp.transfer, C, sink='c')


@receiver
def udp_at_a_tc_filter():
    with tc(*(f'protocol {protocol} u32 match u16 {PORT} 0xffff at {header + 2} '
              f'match u8 0 1 at {header + 9} action drop'
              for protocol, header in (('ip', 20), ('ipv6', 40)))):
        yield from udp_flows(Udp.transfer)


@receiver
def udp_at_a_tc_policer():
    with tc('matchall action police rate 10gbit burst 1m mtu 1000 conform-exceed drop/ok'):
        yield from udp_flows(Udp.transfer)


@receiver
def udp_at_generic_xdp():
    with generic_xdp():
        yield from udp_flows(Udp.transfer)


@receiver
def adapter_drops_udp():
    for version in 4, 6:
        open_lane()
        with drop_rule(f'udp{version}'):
            yield from udp_flows(Udp.transfer, versions=[version])


# Tunnels

def tunnels(*carriers):
    for number, name, carrier, outer, inner in TUNNELS:
        if not carriers or carrier in carriers:
            yield int(number), name, carrier, int(outer), [int(version) for version in inner]


def kernel_ends():
    return setting('ip link set group 1 up', 'ip link set group 1 down')


def through_the_kernel(action, sink='b', turn=0, carriers=(), options=None):
    """A tunnel carries one IP version, and with the other @turn the other one."""
    for number, name, carrier, _, inner in tunnels(*carriers):
        version = inner[(number + turn) % len(inner)]
        with Tcp(INSIDE[sink][version].format(number), sink,
                 options[version] if options else ()) as flow:
            flow.transfer(BULK // 2)
            # Under a capture, a tunnel has a queue for merged packets and one for the rest.
            flow.keeps_order = sink != 'b'
            action(flow)
            yield f'IPv{version} in {name}', flow


def through_a_program(host, carriers, turn=0, gro=False, encap=0):
    for number, name, carrier, outer, inner in tunnels(*carriers):
        version = inner[(number + turn) % len(inner)]
        family = family_of(TUNNEL_END[outer])
        if carrier == 'udp':
            sock = open_udp(host, family, 4000 + number, gro)
            sock.setsockopt(IPPROTO_UDP, UDP_ENCAP, encap)
        else:
            protocol = socket.IPPROTO_GRE if carrier == 'gre' else {4: 4, 6: 41}[version]
            sock = open_socket(host, family, SOCK_RAW, protocol)
        with Program(host, sock) as program, \
             Tcp(INSIDE[host][version].format(number), host, program=program) as flow:
            # A capture cannot tell the datagrams that UDP_GRO merges from a long segment.
            if gro:
                flow.transfer(BULK)
            else:
                bulk(flow)
            yield f'IPv{version} in {name}', flow


@receiver
def tunnels_that_the_kernel_ends():
    with kernel_ends():
        yield from through_the_kernel(crosses_whole, carriers=('udp', 'gre', 'ip'))
        yield from through_the_kernel(bulk, carriers=('odd',))


@receiver
def tunnels_that_the_kernel_ends_with_gro_off():
    with kernel_ends(), feature('gro', 'off'):
        yield from through_the_kernel(bulk, turn=1)


@receiver
def tunnels_unwrapped_and_forwarded():
    def action(flow):
        with flow.captured('c'):
            flow.transfer(BULK)

    with kernel_ends():
        yield from through_the_kernel(action, 'c', turn=1)


@receiver
def tunnels_with_ip_options_inside():
    with kernel_ends():
        yield from through_the_kernel(bulk, carriers=('ip',), options=IP_OPTIONS)


@receiver
def tunnels_with_udp_inside():
    with kernel_ends():
        for number, name, _, _, inner in tunnels('udp', 'ip'):
            with Udp('a', INSIDE['b'][inner[0]].format(number)) as flow:
                plainly(flow)
                flow.receive()
                yield name, flow


@receiver
def tunnels_that_a_program_ends():
    yield from through_a_program('b', ('udp', 'gre', 'ip'))


@receiver
def tunnels_that_a_program_ends_with_udp_gro():
    yield from through_a_program('b', ('udp',), turn=1, gro=True)


@receiver
def tunnels_that_a_program_ends_with_udp_encap():
    # The kernel takes this for a tunnel's socket, but has no GRO for it.
    yield from through_a_program('b', ('udp',), encap=UDP_ENCAP_L2TPINUDP)


@receiver
def tunnels_that_a_program_ends_beside_the_kernels():
    """The kernel has the port of vxlan6, but only for IPv4."""
    number = next(number for number, name, *_ in tunnels() if name == 'vxlan6')
    with setting(f'ip link add beside up type vxlan id 1 dstport {4000 + number}',
                 'ip link del beside'):
        yield from through_a_program('b', ('udp',), turn=1)


@receiver
def tunnels_that_a_program_ends_with_gro_off():
    with feature('gro', 'off'):
        yield from through_a_program('b', ('gre', 'ip'), turn=1)


@receiver
def tunnels_routed_to_a_program():
    with contextlib.ExitStack() as stack:
        for address in f'{TUNNEL_END[4]}/32', f'{TUNNEL_END[6]}/128':
            stack.enter_context(setting(f'ip address del {address} dev lo',
                                        f'ip address add {address} dev lo'))
        yield from through_a_program('c', ('udp', 'gre', 'ip'), turn=1)


def main():
    status = 0
    # Packets that leave from two processors could pass each other in a veth.
    os.sched_setaffinity(0, [0])
    for function in receivers:
        title = function.__name__
        if not all(re.search(pattern, title) for pattern in patterns):
            continue
        try:
            open_lane()
            for name, flow in function():
                print(*(f'{title}, {name}: {trait}' for trait in sorted(flow.traits)), sep='\n')
        except (AssertionError, OSError) as error:
            print(f'{title} failed: {error}')
            status = 1
    return status


driver, folder, *patterns = sys.argv[1:]
with open(f'{folder}/tunnels') as file:
    TUNNELS = [line.split() for line in file]
refusals = 0
sys.exit(main())
