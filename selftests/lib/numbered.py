#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0
"""Usage: numbered.py send ADDRESS COUNT FIRST-SIZE
       numbered.py receive ADDRESS COUNT

Sends one flow of COUNT numbered datagrams through ib0, all but the first of 4 bytes.
Or checks that the first and the last arrive, and none of them out of order.
"""

import socket
import struct
import sys

PORT, SO_SNDBUFFORCE, SO_RCVBUFFORCE = 6000, 32, 33

address, count = sys.argv[2], int(sys.argv[3])
end = socket.socket(type=socket.SOCK_DGRAM)
end.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b'ib0')
if sys.argv[1] == 'send':
    end.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 24)
    end.connect((address, PORT))
    end.send(bytes(int(sys.argv[4])))
    for number in range(1, count):
        end.send(struct.pack('I', number))
    sys.exit()

end.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
if address.startswith('239.'):
    end.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, struct.pack(
        '4s4xi', socket.inet_aton(address), socket.if_nametoindex('ib0')))
end.bind((address, PORT))
latest = -1
while latest < count - 1:
    number, = struct.unpack('I', end.recv(4))
    assert latest >= 0 or number == 0, f'{number} came first'
    assert number > latest, f'{number} came after {latest}'
    latest = number
