/* SPDX-License-Identifier: GPL-2.0 */
/* What IPoR puts on the wire, as Documentation/protocol.rst specifies it. */
#ifndef _IPOR_WIRE_H
#define _IPOR_WIRE_H

#include <linux/bits.h>
#include <linux/if_infiniband.h>
#include <linux/in6.h>
#include <linux/sizes.h>
#include <linux/types.h>
#include <uapi/linux/virtio_net.h>

#include "uapi/ipor_genl.h"

#define IPOR_QPN_MASK		0x00ffffff
#define IPOR_MULTICAST_QPN	0x00ffffff
#define IPOR_ADDR_RC		0x80000000

#define IPOR_PKEY_FULL		0x8000
#define IPOR_PKEY_MASK		0x7fff

/* Words of an MGID, and the values of its first two */
#define IPOR_MGID_SCOPE_WORD	0
#define IPOR_MGID_FAMILY_WORD	1
#define IPOR_MGID_PKEY_WORD	2
#define IPOR_MGID_LINK_LOCAL	0xff12
#define IPOR_MGID_IPV4		0x401b

struct ipor_addr {
	__be32		flags_qpn;
	struct in6_addr	gid;
};

static_assert(sizeof(struct ipor_addr) == INFINIBAND_ALEN);

/* Precedes every packet */
struct ipor_encap {
	__be16	proto;
	__be16	reserved;
};

/* The stack's link header. Only @encap is sent. */
struct ipor_hard_header {
	u8			dest[INFINIBAND_ALEN];
	struct ipor_encap	encap;
};

#define IPOR_ENCAP_LEN		((unsigned int)sizeof(struct ipor_encap))
#define IPOR_HARD_LEN		((unsigned int)sizeof(struct ipor_hard_header))
#define IPOR_CONNECTED_MTU	65520

/* Add the listener's UD QPN. The first is Linux's, not RFC 4755's. */
#define IPOR_SERVICE_RC		0x1000000000000000ULL
#define IPOR_SERVICE_LANE	0x1049506f52000000ULL

/* Private data of a REQ or REP. RFC 4755 ends after @recv_size. */
struct ipor_hello {
	__be32	qpn;
	__be32	recv_size;
	u8	version;
	u8	lane;
	__be16	features;
};

/* Links of different versions give each other no lanes. */
#define IPOR_LANE_VERSION	3
#define IPOR_LANE_F_UDP_GSO	0x0001
#define IPOR_LANE_F_BIG_IPV4	0x0002
#define IPOR_LANE_F_BIG_IPV6	0x0004

/* A packet that is longer than this is big, and must be TCP GSO. */
#define IPOR_MAX_IP_LEN		0xffffU
#define IPOR_BIG_MESSAGE	SZ_256K
/* This bounds the work of a receiver that has to segment a message. */
#define IPOR_MAX_SEGMENTS	1024

/* The immediate data of a credit report */
#define IPOR_REPORT_CREDIT	GENMASK(31, 24)
#define IPOR_REPORT_COUNT	GENMASK(23, 0)
/* What a sender has before the first report, and again after a pause */
#define IPOR_MIN_CREDIT		4U
#define IPOR_CREDIT_LIFETIME	(HZ / 10)

/* First byte of a DREQ's private data, if its sender still receives */
#define IPOR_DREQ_FINISH	1

/* First byte of a REJ's private data */
enum ipor_reject {
	IPOR_REJECT_NONE,
	IPOR_REJECT_NO_LANES,
	IPOR_REJECT_BUSY,
	IPOR_REJECT_MALFORMED,
	IPOR_REJECT_VERSION,
};

/* Each segment repeats the headers before TCP, and NICs inline them. */
#define IPOR_MAX_TUNNEL_HEADERS	256

/* What lies between a tunnel's header and the inner TCP header */
enum ipor_tunnel_payload {
	IPOR_TUNNEL_NONE,
	IPOR_TUNNEL_IP,
	IPOR_TUNNEL_ETHERNET,
};

/* @vnet is little-endian, and its offsets count from the IP header. */
struct ipor_lane_header {
	struct virtio_net_hdr	vnet;
	u8			tunnel;
	u8			reserved;
	struct ipor_encap	encap;
};

#define IPOR_LANE_HLEN		((unsigned int)sizeof(struct ipor_lane_header))

static inline u32 ipor_addr_qpn(const struct ipor_addr *addr)
{
	return be32_to_cpu(addr->flags_qpn) & IPOR_QPN_MASK;
}

static inline void ipor_addr_set_broadcast(struct ipor_addr *addr, u16 pkey)
{
	memset(addr, 0, sizeof(*addr));
	addr->flags_qpn = cpu_to_be32(IPOR_MULTICAST_QPN);
	addr->gid.s6_addr16[IPOR_MGID_SCOPE_WORD] = htons(IPOR_MGID_LINK_LOCAL);
	addr->gid.s6_addr16[IPOR_MGID_FAMILY_WORD] = htons(IPOR_MGID_IPV4);
	addr->gid.s6_addr16[IPOR_MGID_PKEY_WORD] = htons(pkey);
	addr->gid.s6_addr32[3] = htonl(U32_MAX);
}

/* Received packets have no destination in their link header. */
static inline void ipor_header_fill(struct ipor_hard_header *header,
				    __be16 proto, const void *dest)
{
	if (dest)
		memcpy(header->dest, dest, sizeof(header->dest));
	else
		memset(header->dest, 0, sizeof(header->dest));
	header->encap.proto = proto;
	header->encap.reserved = 0;
}

/* The length of what precedes the IP packet on the wire */
static inline u32 ipor_header_len(enum ipor_transport transport)
{
	return transport == IPOR_LANE ? IPOR_LANE_HLEN : IPOR_ENCAP_LEN;
}

#endif /* _IPOR_WIRE_H */
