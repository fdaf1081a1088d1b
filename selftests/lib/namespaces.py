# SPDX-License-Identifier: GPL-2.0
"""Lets one process act on several of the hosts that hosts.sh has made."""

import ctypes
import functools
import os
import socket

libc = ctypes.CDLL(None, use_errno=True)


@functools.cache
def namespace_of(host):
    return os.open(f'/run/netns/ipor-{host}', os.O_RDONLY)


def enter(host):
    """The calling thread stays on that host."""
    if libc.setns(namespace_of(host), 0):
        raise OSError(ctypes.get_errno(), f'cannot enter host {host}')


def socket_on(host, *kind, **named):
    """Enters the host, and takes the arguments of socket.socket()."""
    enter(host)
    return socket.socket(*kind, **named)
