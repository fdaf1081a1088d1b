#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: ipv4_max_size.py gso|gro LINK BYTES

Debian 12's ip lacks these options. Linux before 6.3 ignores them.
"""

import os
import socket
import struct
import sys

RTM_SETLINK, REQUEST_AND_ACK = 19, 0x5
IFLA_IPV4_MAX_SIZE = {'gso': 63, 'gro': 64}

offload, link, size = sys.argv[1:]

body = struct.pack('4xi8xHHI', socket.if_nametoindex(link),
                   8, IFLA_IPV4_MAX_SIZE[offload], int(size))
kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
kernel.send(struct.pack('IHH8x', 16 + len(body), RTM_SETLINK, REQUEST_AND_ACK) + body)
error, = struct.unpack_from('i', kernel.recv(4096), 16)
if error:
    sys.exit(f'{offload}_ipv4_max_size: {os.strerror(-error)}')
