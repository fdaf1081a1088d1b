#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: gso_ipv4_max_size.py LINK BYTES

Debian 12's ip lacks this option. Linux before 6.3 ignores it.
"""

import os
import socket
import struct
import sys

RTM_SETLINK, REQUEST_AND_ACK, IFLA_GSO_IPV4_MAX_SIZE = 19, 0x5, 63

body = struct.pack('4xi8xHHI', socket.if_nametoindex(sys.argv[1]),
                   8, IFLA_GSO_IPV4_MAX_SIZE, int(sys.argv[2]))
kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
kernel.send(struct.pack('IHH8x', 16 + len(body), RTM_SETLINK, REQUEST_AND_ACK) + body)
error, = struct.unpack_from('i', kernel.recv(4096), 16)
if error:
    sys.exit(f'gso_ipv4_max_size: {os.strerror(-error)}')
