// SPDX-License-Identifier: GPL-2.0
/*
 * Checksums and segmentation for datagrams in RFC 4391's encapsulation. Like
 * an HCA's parser, this knows TCP and UDP directly over IPv4 or IPv6.
 */
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>

#include "verbs.h"

#define ENCAPSULATION_LEN	4

/* A private copy of a packet's headers: an HCA never writes to what it sends. */
struct headers {
	u8 bytes[SOFTIB_MAX_LSO_HEADER] __aligned(4);
	u32 len;
	u32 transport_offset;
	u32 ip_len;
	u8 protocol;
	bool ipv6;
};

static void *network_header(struct headers *h)
{
	return h->bytes + ENCAPSULATION_LEN;
}

static void *transport_header(struct headers *h)
{
	return h->bytes + h->transport_offset;
}

static __sum16 *transport_check(struct headers *h)
{
	struct tcphdr *tcp = transport_header(h);
	struct udphdr *udp = transport_header(h);

	return h->protocol == IPPROTO_TCP ? &tcp->check : &udp->check;
}

static bool parse(struct headers *h, u32 available)
{
	__be16 ethertype = *(__be16 *)h->bytes;
	struct ipv6hdr *ip6 = network_header(h);
	struct iphdr *ip = network_header(h);

	if (available < ENCAPSULATION_LEN + sizeof(*ip))
		return false;
	h->ipv6 = ethertype == htons(ETH_P_IPV6);
	if (h->ipv6) {
		h->protocol = ip6->nexthdr;
		h->transport_offset = ENCAPSULATION_LEN + sizeof(*ip6);
		h->ip_len = sizeof(*ip6) + ntohs(ip6->payload_len);
	} else if (ethertype == htons(ETH_P_IP) && ip->ihl >= 5 &&
		   !ip_is_fragment(ip)) {
		h->protocol = ip->protocol;
		h->transport_offset = ENCAPSULATION_LEN + ip->ihl * 4;
		h->ip_len = ntohs(ip->tot_len);
	} else {
		return false;
	}

	if (h->protocol == IPPROTO_TCP)
		h->len = h->transport_offset + sizeof(struct tcphdr);
	else if (h->protocol == IPPROTO_UDP)
		h->len = h->transport_offset + sizeof(struct udphdr);
	else
		return false;
	return h->len <= available;
}

/* Sums the headers and the next @len bytes of @payload, which it passes. */
static __sum16 transport_sum(struct headers *h, struct softib_cursor *payload,
			     u32 len)
{
	u32 header_len = h->len - h->transport_offset;
	struct ipv6hdr *ip6 = network_header(h);
	struct iphdr *ip = network_header(h);
	__wsum sum;

	sum = csum_partial(transport_header(h), header_len,
			   softib_checksum(payload, len));
	if (h->ipv6)
		return csum_ipv6_magic(&ip6->saddr, &ip6->daddr, header_len + len,
				       h->protocol, sum);
	return csum_tcpudp_magic(ip->saddr, ip->daddr, header_len + len,
				 h->protocol, sum);
}

static bool verify(struct headers *h, struct softib_cursor *payload, u32 len)
{
	struct iphdr *ip = network_header(h);

	if (ENCAPSULATION_LEN + h->ip_len != h->len + len)
		return false;
	if (!h->ipv6 && ip_fast_csum(ip, ip->ihl))
		return false;
	return !transport_sum(h, payload, len);
}

/* Sends the headers, with fresh checksums, and the next @len bytes of data. */
static void transmit_checksummed(struct softib_datagram *packet,
				 struct headers *h, u32 len)
{
	struct softib_cursor rest = packet->data;
	__sum16 *check = transport_check(h);

	if (!h->ipv6)
		ip_send_check(network_header(h));
	*check = 0;
	*check = transport_sum(h, &rest, len);
	if (!*check && h->protocol == IPPROTO_UDP)
		*check = CSUM_MANGLED_0;

	packet->head = h->bytes;
	packet->head_len = h->len;
	packet->length = h->len + len;
	packet->checksum_ok = true;
	softib_ud_transmit(packet);
	packet->data = rest;
}

static void set_ip_length(struct headers *h, u32 payload_len)
{
	u32 len = h->len - ENCAPSULATION_LEN + payload_len;
	struct ipv6hdr *ip6 = network_header(h);
	struct iphdr *ip = network_header(h);

	if (h->ipv6)
		ip6->payload_len = htons(len - sizeof(*ip6));
	else
		ip->tot_len = htons(len);
}

static bool transmit_segments(struct softib_datagram *packet, struct headers *h)
{
	const struct softib_send_wqe *wqe = packet->wqe;
	struct iphdr *ip = network_header(h);
	u32 left = wqe->sgl.length;
	struct tcphdr *tcp;
	bool fin, psh;

	memcpy(h->bytes, softib_lso_header(wqe), wqe->ud.header_len);
	if (!parse(h, wqe->ud.header_len) || h->protocol != IPPROTO_TCP)
		return false;
	tcp = transport_header(h);
	h->len = h->transport_offset + tcp->doff * 4;
	if (h->len != wqe->ud.header_len)
		return false;

	softib_count(packet->sender->port, SOFTIB_TX_LSO);
	fin = tcp->fin;
	psh = tcp->psh;
	do {
		u32 len = min_t(u32, left, wqe->ud.mss);

		left -= len;
		tcp->fin = fin && !left;
		tcp->psh = psh && !left;
		set_ip_length(h, len);
		transmit_checksummed(packet, h, len);

		tcp->cwr = 0;
		be32_add_cpu(&tcp->seq, len);
		if (!h->ipv6)
			be16_add_cpu(&ip->id, 1);
	} while (left);
	return true;
}

static bool transmit_one(struct softib_datagram *packet, struct headers *h)
{
	u32 available = min_t(u32, packet->length, sizeof(h->bytes));
	struct softib_cursor cursor = packet->data;
	bool known;

	softib_read(&cursor, h->bytes, available);
	known = parse(h, available);

	if (packet->wqe->flags & IB_SEND_IP_CSUM) {
		if (!known)
			return false;
		softib_count(packet->sender->port, SOFTIB_TX_CSUM);
		softib_skip(&packet->data, h->len);
		transmit_checksummed(packet, h, packet->length - h->len);
		return true;
	}

	/* This is the receivers' check, done once for all of them. */
	if (known) {
		cursor = packet->data;
		softib_skip(&cursor, h->len);
		packet->checksum_ok = verify(h, &cursor, packet->length - h->len);
	}
	softib_ud_transmit(packet);
	return true;
}

enum ib_wc_status softib_offload_transmit(struct softib_datagram *packet)
{
	struct headers h;

	if (packet->wqe->opcode == IB_WR_LSO ? transmit_segments(packet, &h) :
					       transmit_one(packet, &h))
		return IB_WC_SUCCESS;
	softib_violation(packet->sender->hca,
			 "QP %#x wants an offload for headers that no HCA parses",
			 packet->sender->ibqp.qp_num);
	return IB_WC_LOC_QP_OP_ERR;
}
