#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: set_alias_guid.py DEVICE LID SM_LID GUID

Asks the SA to give the port with that LID an alias GUID, as a hypervisor does.
"""

import ctypes
import struct
import sys

SA_CLASS, SET, GUID_INFO_RECORD, MAD_SIZE, QKEY = 3, 2, 0x30, 256, 0x80010000
LID_BLOCK_AND_SECOND_GUID = 0x23

device = sys.argv[1].encode()
lid, sm_lid, guid = (int(word, 0) for word in sys.argv[2:])
umad = ctypes.CDLL('libibumad.so.3')
port = umad.umad_open_port(device, 1)
agent = umad.umad_register(port, SA_CLASS, 2, 0, None)
mad = struct.pack('>4B4xQH30xQH14xQ', 1, SA_CLASS, 2, SET, 1, GUID_INFO_RECORD,
                  LID_BLOCK_AND_SECOND_GUID, lid, guid).ljust(MAD_SIZE, b'\0')
buffer = ctypes.create_string_buffer(bytes(umad.umad_size()) + mad)
umad.umad_set_addr(buffer, sm_lid, 1, 0, ctypes.c_uint32(QKEY))
assert umad.umad_send(port, agent, buffer, MAD_SIZE, 30000, 0) == 0
assert umad.umad_recv(port, buffer, ctypes.byref(ctypes.c_int(MAD_SIZE)), -1) >= 0
assert umad.umad_status(buffer) == 0
assert buffer.raw[umad.umad_size() + 4:][:2] == bytes(2), 'the SA refused'
