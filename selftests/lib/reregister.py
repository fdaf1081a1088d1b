#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: reregister.py DEVICE LID COUNT

Tells the port with that LID so many times to register again, as a new SM does once.
"""

import sys

import umad

PORT_INFO, DATA, DATA_SIZE = 0x15, 40, 64
PORT_STATE, PHYSICAL_STATE, CLIENT_REREGISTER = 32, 33, 51
BURST = 20

lid, count = int(sys.argv[2], 0), int(sys.argv[3])
agent = umad.Agent(sys.argv[1], umad.LID_ROUTED)

assert agent.send(agent.prepare(lid, umad.GET, 0, PORT_INFO))
port_info = bytearray(agent.receive()[DATA:DATA + DATA_SIZE])
# Zero leaves a state as it is.
port_info[PORT_STATE] &= 0xf0
port_info[PHYSICAL_STATE] = 0
port_info[CLIENT_REREGISTER] |= 0x80
for number in range(1, count + 1):
    assert agent.send(agent.prepare(lid, umad.SET, number, PORT_INFO, bytes(DATA) + port_info))
    if number % BURST == 0:
        for _ in range(BURST):
            agent.receive()
