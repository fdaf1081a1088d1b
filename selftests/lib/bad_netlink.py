#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: bad_netlink.py DEVICE UNDERLAY

Creates and changes a link with random attributes, as IPOR_FUZZ_SEED and
IPOR_FUZZ_COUNT say, and prints how many requests were accepted. A refusal must
leave no link, and a link must be fit to set up, show and delete.
"""

import errno
import os
import random
import socket
import struct
import sys

RTM_NEWLINK, RTM_DELLINK, RTM_GETLINK = 16, 17, 18
NLMSG_ERROR = 2
REQUEST_AND_ACK, CREATE = 0x5, 0x600
IFF_UP = 1
(ADDRESS, IFNAME, MTU, LINK, LINKINFO, NUM_TX_QUEUES, NUM_RX_QUEUES,
 PARENT_DEV_NAME) = 1, 3, 4, 5, 18, 31, 32, 56
INFO_KIND, INFO_DATA = 1, 2
PORT, PKEY, MODE, LOCAL, SA = range(1, 6)
FOOTPRINT = 14
REFUSALS = (errno.EINVAL, errno.ERANGE, errno.ENODEV, errno.EOPNOTSUPP, errno.EADDRNOTAVAIL,
            errno.EAFNOSUPPORT)


def attribute(kind, value):
    return struct.pack('HH', 4 + len(value), kind) + value + bytes(-len(value) % 4)


def numbers(form, *values):
    return [struct.pack(form, value) for value in values]


def some_of(choices):
    """Plausible attributes, a few of them of the wrong type or length."""
    result = b''
    for kind in random.choices(list(choices), k=random.randrange(3)):
        value = random.choice(choices[kind])
        if random.random() < 0.1:
            value = random.randbytes(random.choice((0, 1, 2, 3, 4, 8, 15, 16, 17, 200)))
        if choices is OPTIONS and random.random() < 0.1:
            kind = random.choice((random.randrange(16), kind | 0x8000, 0x3fff))
        result += attribute(kind, value)
    return result


def ask(command, attributes=b'', flags=0, up=0):
    body = struct.pack('8xII', up, up) + attribute(IFNAME, b'fuzz0\0') + attributes
    rtnl.send(struct.pack('IHH8x', 16 + len(body), command, REQUEST_AND_ACK | flags) + body)
    while True:
        kind, error = struct.unpack_from('4xH10xi', rtnl.recv(65536))
        if kind == NLMSG_ERROR:
            return -error


def is_accepted(attributes, flags):
    options = some_of(OPTIONS)
    if random.random() < 0.05:
        options = options[:random.randrange(len(options) + 1)]
    attributes += attribute(LINKINFO, attribute(INFO_KIND, b'ipor') + attribute(INFO_DATA, options))
    error = ask(RTM_NEWLINK, attributes, flags)
    assert not error or error in REFUSALS, f'{os.strerror(error)} for {attributes.hex()}'
    return not error


device, underlay = sys.argv[1:]
ADDRESSES = [socket.inet_pton(socket.AF_INET6, text) for text in (
    '::', 'fe80::bad', '2001:db8::bad', 'ff02::1', '::ffff:192.0.2.9', '::ffff:0.0.0.0',
    '::ffff:239.0.0.1')]
OPTIONS = {
    PORT: numbers('I', 0, 1, 1, 1, 2, 257, 0xffffffff),
    PKEY: numbers('H', 0, 1, 0x7fff, 0x8000, 0x8001, 0xffff),
    MODE: numbers('B', 0, 1, 2, 3, 255),
    LOCAL: ADDRESSES,
    SA: ADDRESSES,
    FOOTPRINT: numbers('B', 0, 1, 1, 2, 255),
}
GENERIC = {
    ADDRESS: [bytes(20)],
    MTU: numbers('I', 0, 67, 68, 1280, 4092, 4093, 65520, 65521, 0xffffffff),
    LINK: numbers('I', 0, 1, socket.if_nametoindex(underlay), 0xffffffff),
    NUM_TX_QUEUES: numbers('I', 0, 1, 3, 65),
    NUM_RX_QUEUES: numbers('I', 0, 1, 3, 65),
    PARENT_DEV_NAME: [b'', b'\0', device.encode(), b'x' * 63, b'x' * 64],
}

random.seed(os.environ['IPOR_FUZZ_SEED'])
rtnl = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
parent = attribute(PARENT_DEV_NAME, device.encode() + b'\0')
accepted = 0
exists = False
for _ in range(int(os.environ['IPOR_FUZZ_COUNT'])):
    if exists:
        accepted += is_accepted(some_of(GENERIC), 0)
    elif is_accepted(parent + some_of(GENERIC), CREATE):
        accepted += 1
        exists = True
        assert not ask(RTM_NEWLINK, up=IFF_UP)
    assert ask(RTM_GETLINK) == (0 if exists else errno.ENODEV)
    if exists and random.random() < 0.3:
        assert not ask(RTM_DELLINK)
        exists = False
ask(RTM_DELLINK)
print(accepted)
