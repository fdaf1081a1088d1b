#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: rdma_cm_request.py FROM-DEVICE TO-DEVICE PORT SOURCE DESTINATION

Sends the REQ that rdma_cm would for those IP addresses, whether this host has them or not.
"""

import ipaddress
import os
import pathlib
import struct
import sys

import roce
import umad

TCP_PORT_SPACE = 0x0106 << 16


def port_attr(device, name):
    return pathlib.Path('/sys/class/infiniband', device, 'ports/1', name).read_text().strip()


devices, port = sys.argv[1:3], int(sys.argv[3])
addresses = [ipaddress.ip_address(word) for word in sys.argv[4:]]
lids = [int(port_attr(device, 'lid'), 0) for device in devices]
gids = [ipaddress.ip_address(port_attr(device, 'gids/0')).packed for device in devices]
version = addresses[0].version
# The CM takes a second request from one QPN for a duplicate.
qpn = 0x1000 + os.getpid()

# An NFS server rejects a client that takes no RDMA reads.
body = roce.cm_request(TCP_PORT_SPACE + port, qpn, gids, lids, reads=1)
body += struct.pack('>xBH', version << 4, port)
body += b''.join(address.packed.rjust(16, b'\0') for address in addresses)
agent = umad.Agent(devices[0], umad.CM)
assert agent.send(agent.prepare(lids[1], umad.SEND, qpn, roce.CM_REQ, body), timeout_ms=0)
