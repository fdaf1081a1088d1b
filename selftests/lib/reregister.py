#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: reregister.py DEVICE LID COUNT

Tells the port with that LID so many times to register again, as a new SM does once.
"""

import ctypes
import struct
import sys

LID_ROUTED, GET, SET, PORT_INFO, MAD_SIZE, DATA = 1, 1, 2, 0x15, 256, 64
PORT_STATE, PHYSICAL_STATE, CLIENT_REREGISTER = 32, 33, 51
BURST = 20

device, lid, count = sys.argv[1].encode(), int(sys.argv[2], 0), int(sys.argv[3])
umad = ctypes.CDLL('libibumad.so.3')
port = umad.umad_open_port(device, 1)
agent = umad.umad_register(port, LID_ROUTED, 1, 0, None)


def send(method, tid, info):
    mad = struct.pack('>4B4xQH', 1, LID_ROUTED, 1, method, tid, PORT_INFO).ljust(DATA, b'\0')
    request = ctypes.create_string_buffer(bytes(umad.umad_size()) +
                                          (mad + info).ljust(MAD_SIZE, b'\0'))
    umad.umad_set_addr(request, lid, 0, 0, 0)
    assert umad.umad_send(port, agent, request, MAD_SIZE, 30000, 0) == 0


def receive():
    reply = ctypes.create_string_buffer(umad.umad_size() + MAD_SIZE)
    assert umad.umad_recv(port, reply, ctypes.byref(ctypes.c_int(MAD_SIZE)), -1) >= 0
    mad = reply.raw[umad.umad_size():]
    assert umad.umad_status(reply) == 0 and mad[4:6] == bytes(2), 'the port refused'
    return bytearray(mad[DATA:2 * DATA])


send(GET, 0, b'')
port_info = receive()
# Zero leaves a state as it is.
port_info[PORT_STATE] &= 0xf0
port_info[PHYSICAL_STATE] = 0
port_info[CLIENT_REREGISTER] |= 0x80
for number in range(1, count + 1):
    send(SET, number, port_info)
    if number % BURST == 0:
        for _ in range(BURST):
            receive()
