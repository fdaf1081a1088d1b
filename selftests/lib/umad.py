# SPDX-License-Identifier: GPL-2.0
"""Sends and receives MADs on a device's first port, through libibumad."""

import ctypes
import struct

LID_ROUTED, SA, CM = 1, 3, 7
GET, SET, SEND = 1, 2, 3
MAD_SIZE, GSI_QPN, GSI_QKEY = 256, 1, 0x80010000

library = ctypes.CDLL('libibumad.so.3')


class Agent:
    def __init__(self, device, mgmt_class):
        self.mgmt_class = mgmt_class
        self.version = 1 if mgmt_class == LID_ROUTED else 2
        self.port = library.umad_open_port(device.encode(), 1)
        self.agent = library.umad_register(self.port, mgmt_class, self.version, 0, None)
        assert min(self.port, self.agent) >= 0, f'cannot send MADs from {device}'

    def prepare(self, lid, method, tid, attribute, body=b''):
        mad = struct.pack('>4B4xQH6x', 1, self.mgmt_class, self.version, method, tid, attribute)
        request = ctypes.create_string_buffer(bytes(library.umad_size()) +
                                              (mad + body).ljust(MAD_SIZE, b'\0'))
        qpn, qkey = (0, 0) if self.mgmt_class == LID_ROUTED else (GSI_QPN, GSI_QKEY)
        library.umad_set_addr(request, lid, qpn, 0, ctypes.c_uint32(qkey))
        return request

    def send(self, request, timeout_ms=30000):
        """Says whether the port took it. With no timeout, no reply is expected."""
        return library.umad_send(self.port, self.agent, request, MAD_SIZE, timeout_ms, 0) == 0

    def receive(self):
        """The body of the next reply, which must report success."""
        reply = ctypes.create_string_buffer(library.umad_size() + MAD_SIZE)
        assert library.umad_recv(self.port, reply, ctypes.byref(ctypes.c_int(MAD_SIZE)), -1) >= 0
        mad = reply.raw[library.umad_size():]
        assert library.umad_status(reply) == 0 and mad[4:6] == bytes(2), 'the request was refused'
        return mad[24:]
