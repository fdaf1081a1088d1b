// SPDX-License-Identifier: GPL-2.0
/* What the adapter does to the IP packet in a datagram: checksums and segmentation. */
#include "hca.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include "net/checksum.h"

#define IPOIB_HEADER_LEN	4
#define TCP_CWR			0x80

static void *ip_header(const struct packet *packet)
{
	return (void *)packet->payload + IPOIB_HEADER_LEN;
}

/* The model knows no extension header of IPv6, and no tunnel. */
static struct ip_packet parse_network(const struct packet *packet)
{
	const struct ip6_hdr *v6 = ip_header(packet);
	const struct iphdr *v4 = ip_header(packet);

	if (packet->len >= IPOIB_HEADER_LEN + sizeof(*v4) &&
	    lduw_be_p(packet->payload) == ETHERTYPE_IP && v4->ihl >= sizeof(*v4) / 4)
		return (struct ip_packet){
			.version = 4,
			.protocol = be16_to_cpu(v4->frag_off) & (IP_MF | IP_OFFMASK) ?
				    0 : v4->protocol,
			.transport = IPOIB_HEADER_LEN + v4->ihl * 4,
			.end = IPOIB_HEADER_LEN + be16_to_cpu(v4->tot_len),
			.addresses = (const u8 *)&v4->saddr,
			.address_len = sizeof(v4->saddr),
		};
	if (packet->len >= IPOIB_HEADER_LEN + sizeof(*v6) &&
	    lduw_be_p(packet->payload) == ETHERTYPE_IPV6)
		return (struct ip_packet){
			.version = 6,
			.protocol = v6->ip6_nxt,
			.transport = IPOIB_HEADER_LEN + sizeof(*v6),
			.end = IPOIB_HEADER_LEN + sizeof(*v6) + be16_to_cpu(v6->ip6_plen),
			.addresses = (const u8 *)&v6->ip6_src,
			.address_len = sizeof(v6->ip6_src),
		};
	return (struct ip_packet){ };
}

struct ip_packet offload_parse(const struct packet *packet)
{
	struct ip_packet ip = parse_network(packet);
	size_t header = ip.protocol == IPPROTO_TCP ? sizeof(struct tcphdr) : sizeof(struct udphdr);

	if (ip.transport > packet->len)
		return (struct ip_packet){ };
	if ((ip.protocol != IPPROTO_TCP && ip.protocol != IPPROTO_UDP) ||
	    ip.end > packet->len || ip.transport + header > ip.end)
		ip.protocol = 0;
	return ip;
}

static u32 sum(const void *data, size_t len)
{
	return net_checksum_add(len, (u8 *)data);
}

static u16 network_checksum(const struct packet *packet, const struct ip_packet *ip)
{
	return net_checksum_finish(sum(ip_header(packet), ip->transport - IPOIB_HEADER_LEN));
}

static u16 transport_checksum(const struct packet *packet, const struct ip_packet *ip)
{
	unsigned int len = ip->end - ip->transport;

	return net_checksum_finish(sum(ip->addresses, 2 * ip->address_len) + ip->protocol + len +
				   sum(packet->payload + ip->transport, len));
}

/* Returns false if the packet has no such checksum to fill in. */
bool offload_fill_checksums(struct packet *packet, u8 flags)
{
	struct ip_packet ip = offload_parse(packet);
	struct iphdr *v4 = ip_header(packet);
	u8 *field = packet->payload + ip.transport;

	if (flags & MLX5_ETH_WQE_L3_CSUM && ip.version == 4) {
		v4->check = 0;
		v4->check = cpu_to_be16(network_checksum(packet, &ip));
	}
	if (!(flags & MLX5_ETH_WQE_L4_CSUM))
		return true;
	if (!ip.protocol)
		return false;
	field += ip.protocol == IPPROTO_TCP ? offsetof(struct tcphdr, check) :
					      offsetof(struct udphdr, check);
	stw_be_p(field, 0);
	stw_be_p(field, transport_checksum(packet, &ip) ?: UINT16_MAX);
	return true;
}

/* Turns a copy of the message's headers into those of its segment @number. */
bool offload_fix_segment(struct packet *packet, size_t header_len, u32 mss, u32 number, bool last)
{
	struct ip_packet ip = parse_network(packet);
	struct tcphdr *tcp = (struct tcphdr *)(packet->payload + ip.transport);
	struct ip6_hdr *v6 = ip_header(packet);
	struct iphdr *v4 = ip_header(packet);

	if (ip.protocol != IPPROTO_TCP || ip.transport + sizeof(*tcp) > header_len ||
	    ip.transport + tcp->doff * 4 != header_len)
		return false;
	if (ip.version == 4) {
		v4->tot_len = cpu_to_be16(packet->len - IPOIB_HEADER_LEN);
		v4->id = cpu_to_be16(be16_to_cpu(v4->id) + number);
	} else {
		v6->ip6_plen = cpu_to_be16(packet->len - ip.transport);
	}
	tcp->seq = cpu_to_be32(be32_to_cpu(tcp->seq) + number * mss);
	if (number)
		tcp->th_flags &= ~TCP_CWR;
	if (!last)
		tcp->th_flags &= ~(TH_PUSH | TH_FIN);
	return true;
}

/* The netdev takes the sum of all that follows the IPoIB header; verbs take the verdicts. */
void offload_check(const struct packet *packet, const struct ip_packet *ip, struct cqe *cqe)
{
	if (packet->len > IPOIB_HEADER_LEN)
		cqe->checksum = cpu_to_be16(~net_raw_checksum(ip_header(packet),
							      packet->len - IPOIB_HEADER_LEN));
	if (ip->version == 6 || (ip->version == 4 && !network_checksum(packet, ip)))
		cqe->checksums_ok |= MLX5_CQE_L3_OK;
	if (ip->protocol && !transport_checksum(packet, ip))
		cqe->checksums_ok |= MLX5_CQE_L4_OK;
}
