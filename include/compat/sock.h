/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for finding and reading UDP sockets. */
#ifndef _IPOR_COMPAT_SOCK_H
#define _IPOR_COMPAT_SOCK_H

#include <net/udp.h>

/* Call __udp4_lib_lookup() or __udp6_lib_lookup() as GRO does. */
#if IPOR_HAVE_PLAIN_UDP_LOOKUP
#define compat_udp_lookup(lookup, net, ...) lookup(net, __VA_ARGS__, NULL)
#elif IPOR_HAVE_NET_UDP_TABLE
#define compat_udp_lookup(lookup, net, ...) lookup(net, __VA_ARGS__, (net)->ipv4.udp_table, NULL)
#else
#define compat_udp_lookup(lookup, net, ...) lookup(net, __VA_ARGS__, &udp_table, NULL)
#endif

#if IPOR_HAVE_UDP_FLAGS
#define compat_udp_gro_enabled(sk) udp_test_bit(GRO_ENABLED, sk)
#else
#define compat_udp_gro_enabled(sk) (udp_sk(sk)->gro_enabled)
#endif

#endif /* _IPOR_COMPAT_SOCK_H */
