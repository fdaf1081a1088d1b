# SPDX-License-Identifier: GPL-2.0
"""A RoCE v2 peer on a UDP socket, free to send what no adapter would."""

import socket
import struct
import zlib

ROCE_PORT = 4791
UDP_NO_CHECK6_RX = 102
SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY, ACKNOWLEDGE, UD_SEND = 0, 1, 2, 4, 0x11, 0x64
ACK_REQUEST = 1 << 31
ACK, RNR_NAK = 0, 1
PSN_MASK = 0xffffff
GSI_QPN, GSI_QKEY = 1, 0x80010000
CM_REQ, CM_REJ, CM_REP, CM_RTU, CM_DREQ = 0x10, 0x12, 0x13, 0x14, 0x15
PATH_MTU, PATH_MTU_ENUM = 4096, 5


class Rejected(Exception):
    """The CM's reason code"""


def cm_request(service_id, qpn, gids, lids=(0xffff, 0xffff), reads=0):
    """A REQ up to its private data. The sender's GID and LID come first."""
    return struct.pack(
        '>I4xQ8s8xI4xII HBB HH16s16sIBBBB44x',
        qpn, service_id, gids[0][8:], qpn << 8 | reads, 20 << 3, 20 << 3 | 7,
        0xffff, PATH_MTU_ENUM << 4 | 7, 15 << 4,
        *lids, *gids, 3, 0, 64, 0, 18 << 3)


class Peer:
    def __init__(self, netdev, gid, remote_gid):
        self.index = socket.if_nametoindex(netdev)
        self.gid = gid
        self.socket = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.IPPROTO_UDP, UDP_NO_CHECK6_RX, 1)
        self.socket.bind((socket.inet_ntop(socket.AF_INET6, gid), ROCE_PORT, 0, self.index))
        self.aim(remote_gid)

    def aim(self, gid):
        self.remote_gid = gid
        self.remote = socket.inet_ntop(socket.AF_INET6, gid), ROCE_PORT, 0, self.index

    def send_packet(self, opcode, qpn, psn, payload):
        pad = -len(payload) % 4
        bth = struct.pack('>BBHII', opcode, pad << 4, 0xffff, qpn, ACK_REQUEST | psn)
        packet = bth + payload + bytes(pad)
        length = 8 + len(packet) + 4
        # The ICRC takes the fields that may change on the way as all ones.
        covered = (b'\xff' * 8 +
                   struct.pack('>IHBB', 0x6fffffff, length, socket.IPPROTO_UDP, 0xff) +
                   self.gid + self.remote_gid +
                   struct.pack('>4H', ROCE_PORT, ROCE_PORT, length, 0xffff) +
                   packet[:4] + b'\xff' + packet[5:])
        self.socket.sendto(packet + struct.pack('<I', zlib.crc32(covered)), self.remote)

    def send_datagram(self, qpn, qkey, payload, source_qpn):
        self.send_packet(UD_SEND, qpn, 0, struct.pack('>II', qkey, source_qpn) + payload)

    def send_cm(self, attribute, comm_id, body):
        header = struct.pack('>4B4xQH6x', 1, 7, 2, 3, comm_id, attribute)
        self.send_datagram(GSI_QPN, GSI_QKEY, (header + body).ljust(256, b'\0'), GSI_QPN)

    def receive_mad(self):
        self.socket.settimeout(None)
        while True:
            packet = self.socket.recv(65536)
            if packet[0] == UD_SEND and int.from_bytes(packet[5:8], 'big') == GSI_QPN:
                return packet[20:]

    def receive_cm(self, comm_id):
        while True:
            mad = self.receive_mad()
            attribute, remote_id = struct.unpack_from('>H10xI', mad, 16)
            if remote_id == comm_id and attribute in (CM_REP, CM_REJ):
                return attribute, mad[24:]

    def accept(self, private_data, qpn):
        """Answers the next REQ with a REP."""
        attribute = None
        while attribute != CM_REQ:
            transaction, attribute, remote_id = struct.unpack_from('>QH6xI', self.receive_mad(), 8)
        reply = struct.pack('>II4xI4x4x4x8s', qpn, remote_id, qpn << 8, self.gid[8:])
        self.send_cm(CM_REP, transaction, reply + private_data)

    def receive_ack(self, psn):
        self.socket.settimeout(1)
        while True:
            packet = self.socket.recv(65536)
            if packet[0] == ACKNOWLEDGE and int.from_bytes(packet[9:12], 'big') == psn:
                return packet[12] >> 5

    def connect(self, service_id, private_data, qpn):
        """Opens an RC connection. Its QPN also serves as its CM identifier."""
        request = cm_request(service_id, qpn, (self.gid, self.remote_gid))
        self.send_cm(CM_REQ, qpn, request + private_data)
        attribute, reply = self.receive_cm(qpn)
        if attribute == CM_REJ:
            raise Rejected(struct.unpack_from('>H', reply, 10)[0])
        remote_id, remote_qpn, psn = struct.unpack_from('>I8xI4xI', reply)
        self.send_cm(CM_RTU, qpn, struct.pack('>II', qpn, remote_id))
        return Connection(self, remote_qpn >> 8, psn >> 8, (qpn, remote_id))


class Connection:
    def __init__(self, peer, qpn, psn, comm_ids):
        self.peer, self.qpn, self.psn, self.comm_ids = peer, qpn, psn, comm_ids

    def close(self):
        self.peer.send_cm(CM_DREQ, self.comm_ids[0],
                          struct.pack('>III', *self.comm_ids, self.qpn << 8))

    def send(self, message):
        """Stops early if the responder reports a fatal error, or closes before it can."""
        parts = [message[i:i + PATH_MTU] for i in range(0, len(message) or 1, PATH_MTU)]
        opcodes = [SEND_FIRST] + [SEND_MIDDLE] * (len(parts) - 2) + [SEND_LAST]
        for opcode, part in zip(opcodes if len(parts) > 1 else [SEND_ONLY], parts):
            if not self.deliver(opcode, part):
                return
            self.psn = (self.psn + 1) & PSN_MASK

    def deliver(self, opcode, part):
        timeouts = 0
        while timeouts < 20:
            self.peer.send_packet(opcode, self.qpn, self.psn, part)
            try:
                verdict = self.peer.receive_ack(self.psn)
            except TimeoutError:
                timeouts += 1
                continue
            if verdict != RNR_NAK:
                return verdict == ACK
        return False
