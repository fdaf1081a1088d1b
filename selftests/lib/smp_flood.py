#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: smp_flood.py DEVICE LID

Asks LID for its node description without end, and waits for no answer.
"""

import sys

import umad

NODE_DESCRIPTION = 0x10

device, lid = sys.argv[1:]
agent = umad.Agent(device, umad.LID_ROUTED)
request = agent.prepare(int(lid, 0), umad.GET, 0, NODE_DESCRIPTION)
print('sending', flush=True)
while True:
    agent.send(request, timeout_ms=0)
