#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: set_alias_guid.py DEVICE LID SM_LID GUID

Asks the SA to give the port with that LID an alias GUID, as a hypervisor does.
"""

import struct
import sys

import umad

GUID_INFO_RECORD = 0x30
LID_BLOCK_AND_SECOND_GUID = 0x23

lid, sm_lid, guid = (int(word, 0) for word in sys.argv[2:])
agent = umad.Agent(sys.argv[1], umad.SA)
body = struct.pack('>24xQH14xQ', LID_BLOCK_AND_SECOND_GUID, lid, guid)
assert agent.send(agent.prepare(sm_lid, umad.SET, 1, GUID_INFO_RECORD, body))
agent.receive()
