// SPDX-License-Identifier: GPL-2.0
/* The lane header: its bytes, and what a receiver makes of arbitrary ones. */

#include "../../ulp/rc/lane.c"
#include "../../ulp/rc/tunnel.c"

#include "fuzz.h"

static const u16 protos[] = { ETH_P_IP, ETH_P_IPV6, ETH_P_ARP };

static struct sk_buff *packet_of(struct kunit *test, unsigned int len, u16 proto)
{
	struct sk_buff *skb = alloc_skb(NET_SKB_PAD + len, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, skb);
	skb_reserve(skb, NET_SKB_PAD);
	skb_put_zero(skb, len);
	skb->protocol = htons(proto);
	return skb;
}

/* @first is an IPv4 header's version and length, or IPv6's version. */
static void fill_ip_header(void *data, u8 first, u8 transport)
{
	*(u8 *)data = first;
	if (first >> 4 == 6)
		((struct ipv6hdr *)data)->nexthdr = transport;
	else
		((struct iphdr *)data)->protocol = transport;
}

static void header_is_as_specified(struct kunit *test)
{
	static const u8 wire[] = {
		0x01, 0x01, 0xa0, 0x0f, 0xc8, 0x07, 20, 0, 16, 0, 0, 0, 0x08, 0x00, 0, 0,
	};
	struct sk_buff *skb = packet_of(test, IPOR_HARD_LEN + 4000, ETH_P_IP);
	struct ipor_lane_header header;

	memset(skb->data, 0xff, INFINIBAND_ALEN);
	((struct ipor_hard_header *)skb->data)->encap.proto = skb->protocol;
	skb_partial_csum_set(skb, IPOR_HARD_LEN + 20, 16);
	skb_shinfo(skb)->gso_type = SKB_GSO_TCPV4;
	skb_shinfo(skb)->gso_size = 1992;

	KUNIT_EXPECT_EQ(test, ipor_lane_encode(skb), 0);
	KUNIT_EXPECT_EQ(test, skb->len, sizeof(wire) + 4000);
	KUNIT_EXPECT_EQ(test, memcmp(skb->data, wire, sizeof(wire)), 0);
	kfree_skb(skb);

	memcpy(&header, wire, sizeof(header));
	skb = packet_of(test, 4000, ETH_P_IP);
	fill_ip_header(skb->data, 0x45, IPPROTO_TCP);
	((struct tcphdr *)(skb->data + 20))->doff = 5;
	KUNIT_EXPECT_EQ(test, ipor_lane_decode(skb, &header), 0);
	KUNIT_EXPECT_EQ(test, skb_shinfo(skb)->gso_segs, 2);
	KUNIT_EXPECT_EQ(test, skb_checksum_start_offset(skb), 20);
	KUNIT_EXPECT_EQ(test, skb_shinfo(skb)->gso_size, 1992);
	kfree_skb(skb);
}

struct partial_case {
	u16	proto;
	u8	first;
	u8	transport;
	u16	start;		/* the only start that may stay partial, or 0 */
	u16	offset;
};

static const struct partial_case partial_cases[] = {
	{ ETH_P_IP, 0x45, IPPROTO_TCP, 20, 16 },
	{ ETH_P_IP, 0x45, IPPROTO_UDP, 20, 6 },
	{ ETH_P_IP, 0x47, IPPROTO_UDP, 28, 6 },
	{ ETH_P_IP, 0x45, IPPROTO_UDP, 0, 16 },
	{ ETH_P_IP, 0x45, IPPROTO_TCP, 0, 6 },
	{ ETH_P_IP, 0x45, IPPROTO_IPIP, 0, 16 },
	{ ETH_P_IP, 0x45, IPPROTO_GRE, 0, 4 },
	{ ETH_P_IPV6, 0x60, IPPROTO_TCP, 40, 16 },
	{ ETH_P_IPV6, 0x60, IPPROTO_UDP, 40, 6 },
	{ ETH_P_IPV6, 0x60, IPPROTO_DSTOPTS, 0, 6 },
	{ ETH_P_ARP, 0x45, IPPROTO_UDP, 0, 6 },
};

/* The header is sent in any case, as a faulty peer would send it. */
static void expect_agreement(struct kunit *test, const struct partial_case *c, u16 start)
{
	struct sk_buff *skb = packet_of(test, IPOR_HARD_LEN + 100, c->proto);
	bool outermost = start && start == c->start;
	struct ipor_lane_header header;

	((struct ipor_hard_header *)skb->data)->encap.proto = skb->protocol;
	fill_ip_header(skb->data + IPOR_HARD_LEN, c->first, c->transport);
	skb_partial_csum_set(skb, IPOR_HARD_LEN + start, c->offset);
	KUNIT_EXPECT_EQ_MSG(test, ipor_lane_carries_checksum(skb), outermost,
			    "case %td, checksum from %u", c - partial_cases, start);
	KUNIT_EXPECT_EQ(test, ipor_lane_encode(skb), 0);
	memcpy(&header, skb->data, sizeof(header));
	kfree_skb(skb);

	skb = packet_of(test, 100, c->proto);
	fill_ip_header(skb->data, c->first, c->transport);
	KUNIT_EXPECT_EQ_MSG(test, ipor_lane_decode(skb, &header), outermost ? 0 : -EINVAL,
			    "case %td, checksum from %u", c - partial_cases, start);
	kfree_skb(skb);
}

static void only_the_outermost_checksum_stays_partial(struct kunit *test)
{
	unsigned int i, start;

	for (i = 0; i < ARRAY_SIZE(partial_cases); i++)
		for (start = 0; start < 80; start++)
			expect_agreement(test, &partial_cases[i], start);
}

/* Mostly plausible, or hardly any header would pass the first check. */
static u16 random_field(struct rnd_state *seed, u16 plausible)
{
	u32 value = prandom_u32_state(seed);

	return value % 8 ? (value >> 8) % plausible : value >> 8;
}

static void expect_sound(struct kunit *test, struct sk_buff *skb)
{
	KUNIT_EXPECT_NE(test, (int)skb->ip_summed, CHECKSUM_UNNECESSARY);
	if (skb_is_gso(skb)) {
		KUNIT_EXPECT_TRUE(test, skb_shinfo(skb)->gso_type & SKB_GSO_DODGY);
		KUNIT_EXPECT_EQ(test, (int)skb->ip_summed, CHECKSUM_PARTIAL);
		KUNIT_EXPECT_GE(test, skb_shinfo(skb)->gso_segs, 1);
		skb_gso_reset(skb);
	}
	if (skb->ip_summed == CHECKSUM_PARTIAL) {
		KUNIT_EXPECT_GE(test, skb_checksum_start_offset(skb), 20);
		KUNIT_EXPECT_EQ(test, skb_checksum_help(skb), 0);
	}
}

static bool header_round(struct kunit *test, struct rnd_state *seed)
{
	u16 proto = protos[prandom_u32_state(seed) % ARRAY_SIZE(protos)];
	struct sk_buff *skb = packet_of(test, 1 + prandom_u32_state(seed) % 200, proto);
	struct ipor_lane_header header;
	struct virtio_net_hdr vnet;
	bool accepted;

	vnet.flags = random_field(seed, 3);
	vnet.gso_type = random_field(seed, 6);
	vnet.hdr_len = __cpu_to_virtio16(true, random_field(seed, 100));
	vnet.gso_size = __cpu_to_virtio16(true, random_field(seed, 100));
	vnet.csum_start = __cpu_to_virtio16(true, random_field(seed, 100));
	vnet.csum_offset = __cpu_to_virtio16(true, random_field(seed, 20));
	if (prandom_u32_state(seed) % 2 && skb->len >= sizeof(struct ipv6hdr)) {
		fill_ip_header(skb->data, proto == ETH_P_IP ? 0x45 : 0x60, IPPROTO_TCP);
		vnet.csum_start = __cpu_to_virtio16(true, proto == ETH_P_IP ? 20 : 40);
		vnet.csum_offset = __cpu_to_virtio16(true, 16);
	}
	header.vnet = vnet;
	header.tunnel = random_field(seed, 1);
	accepted = !ipor_lane_decode(skb, &header);
	if (accepted)
		expect_sound(test, skb);
	kfree_skb(skb);
	return accepted;
}

static void arbitrary_headers_are_refused_or_sound(struct kunit *test)
{
	fuzz(test, header_round);
}

#define TUNNEL_MSS	100
#define TUNNEL_SEGMENTS	3

struct tunnel_case {
	u8	outer_version;
	u8	next;
	u8	inner_version;
	u8	payload;
	u8	header[220];
	u8	header_len;
	u32	gso_type;
};

static const struct tunnel_case tunnel_cases[] = {
	{ 4, IPPROTO_UDP, 4, IPOR_TUNNEL_ETHERNET, {}, 12, SKB_GSO_UDP_TUNNEL },
	{ 6, IPPROTO_UDP, 4, IPOR_TUNNEL_IP, { [7] = 1 }, 12, SKB_GSO_UDP_TUNNEL_CSUM },
	{ 4, IPPROTO_GRE, 6, IPOR_TUNNEL_IP, { 0, 0, 0x86, 0xdd }, 4, SKB_GSO_GRE },
	{ 6, IPPROTO_GRE, 4, IPOR_TUNNEL_ETHERNET, { 0xa0, 0, 0x65, 0x58 }, 12, SKB_GSO_GRE_CSUM },
	{ 4, IPPROTO_IPIP, 4, IPOR_TUNNEL_IP, {}, 0, SKB_GSO_IPXIP4 },
	{ 6, IPPROTO_DSTOPTS, 6, IPOR_TUNNEL_IP, { IPPROTO_IPV6 }, 8, SKB_GSO_IPXIP6 },
};

static __be16 ip_proto(u8 version)
{
	return htons(version == 4 ? ETH_P_IP : ETH_P_IPV6);
}

static void put_ip_header(struct sk_buff *skb, u8 version, u8 next)
{
	fill_ip_header(skb_put_zero(skb, version == 4 ? 20 : 40), version == 4 ? 0x45 : 0x60, next);
}

/* A message as Documentation/protocol.rst has it */
static struct sk_buff *tunnel_message(struct kunit *test, const struct tunnel_case *c,
				      struct ipor_lane_header *header)
{
	struct sk_buff *skb = packet_of(test, 1000, ntohs(ip_proto(c->outer_version)));
	struct ethhdr eth = { .h_proto = ip_proto(c->inner_version) };
	struct tcphdr tcp = { .doff = 5 };

	skb_trim(skb, 0);
	put_ip_header(skb, c->outer_version, c->next);
	skb_put_data(skb, c->header, c->header_len);
	if (c->payload == IPOR_TUNNEL_ETHERNET)
		skb_put_data(skb, &eth, sizeof(eth));
	put_ip_header(skb, c->inner_version, IPPROTO_TCP);
	*header = (struct ipor_lane_header) {
		.vnet.flags		= 1,
		.vnet.gso_type		= c->inner_version == 4 ? 1 : 4,
		.vnet.gso_size		= __cpu_to_virtio16(true, TUNNEL_MSS),
		.vnet.csum_start	= __cpu_to_virtio16(true, skb->len),
		.vnet.csum_offset	= __cpu_to_virtio16(true, 16),
		.tunnel			= c->payload,
	};
	skb_put_data(skb, &tcp, sizeof(tcp));
	skb_put_zero(skb, TUNNEL_SEGMENTS * TUNNEL_MSS);
	return skb;
}

/* How many segments a router makes of a received packet; 0 if it refuses. */
static unsigned int count_segments(struct sk_buff *skb)
{
	struct sk_buff *segments, *segment;
	unsigned int count = 0;

	skb->dev = init_net.loopback_dev;
	local_bh_disable();
	segments = skb_gso_segment(skb, 0);
	local_bh_enable();
	if (IS_ERR(segments))
		return 0;

	for (segment = segments; segment; segment = segment->next)
		count++;
	kfree_skb_list(segments);
	return count;
}

static void tunnels_are_as_specified(struct kunit *test)
{
	struct ipor_lane_header header;
	const struct tunnel_case *c;
	struct sk_buff *skb;

	for (c = tunnel_cases; c < tunnel_cases + ARRAY_SIZE(tunnel_cases); c++) {
		skb = tunnel_message(test, c, &header);
		KUNIT_EXPECT_EQ(test, ipor_lane_decode(skb, &header), 0);
		KUNIT_EXPECT_EQ(test, ipor_tunnel_gso_type(skb), c->gso_type);
		KUNIT_EXPECT_EQ(test, (u8)ipor_tunnel_payload(skb), c->payload);
		KUNIT_EXPECT_EQ(test, count_segments(skb), TUNNEL_SEGMENTS);
		kfree_skb(skb);
	}
}

static void tunnel_headers_are_bounded(struct kunit *test)
{
	struct tunnel_case c = { 4, IPPROTO_UDP, 4, IPOR_TUNNEL_IP };
	struct ipor_lane_header header;
	struct sk_buff *skb;

	for (c.header_len = 216; c.header_len <= 217; c.header_len++) {
		skb = tunnel_message(test, &c, &header);
		KUNIT_EXPECT_EQ(test, ipor_lane_decode(skb, &header),
				20 + c.header_len + 20 <= 256 ? 0 : -EINVAL);
		kfree_skb(skb);
	}
}

static bool tunnel_round(struct kunit *test, struct rnd_state *seed)
{
	u32 pick = prandom_u32_state(seed);
	struct ipor_lane_header header;
	struct sk_buff *skb;
	bool accepted;

	skb = tunnel_message(test, &tunnel_cases[pick % ARRAY_SIZE(tunnel_cases)], &header);
	if (pick & BIT(8))
		fuzz_damage(seed, &header, offsetofend(struct ipor_lane_header, tunnel));
	fuzz_damage(seed, skb->data, skb->len - TUNNEL_SEGMENTS * TUNNEL_MSS);
	if (pick & BIT(9))
		skb_trim(skb, 1 + (pick >> 10) % skb->len);

	accepted = !ipor_lane_decode(skb, &header) && skb->encapsulation;
	if (accepted) {
		KUNIT_EXPECT_TRUE(test, skb_shinfo(skb)->gso_type & SKB_GSO_DODGY);
		KUNIT_EXPECT_GE(test, skb_transport_offset(skb), 20);
		KUNIT_EXPECT_LE(test, skb->transport_header, skb->inner_mac_header);
		KUNIT_EXPECT_LE(test, skb->inner_mac_header, skb->inner_network_header);
		KUNIT_EXPECT_GE(test, skb_inner_network_header_len(skb), 20);
		KUNIT_EXPECT_LE(test, skb_inner_transport_offset(skb) + 20, skb_headlen(skb));
		count_segments(skb);
	}
	kfree_skb(skb);
	return accepted;
}

static void damaged_tunnels_are_refused_or_sound(struct kunit *test)
{
	fuzz(test, tunnel_round);
}

static int decode_big(struct kunit *test, u8 transport, u8 gso_type, u16 gso_size)
{
	struct sk_buff *skb = packet_of(test, SZ_64K, ETH_P_IP);
	struct ipor_lane_header header = {
		.vnet.flags		= !!gso_type,
		.vnet.gso_type		= gso_type,
		.vnet.gso_size		= __cpu_to_virtio16(true, gso_size),
		.vnet.csum_start	= __cpu_to_virtio16(true, 20),
		.vnet.csum_offset	= __cpu_to_virtio16(true, gso_type == 5 ? 6 : 16),
	};
	int err;

	fill_ip_header(skb->data, 0x45, transport);
	err = ipor_lane_decode(skb, &header);
	kfree_skb(skb);
	return err;
}

static void only_tcp_gso_may_be_big(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 1, 2000),
			IPOR_HAVE_BIG_IPV4 ? 0 : -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_ICMP, 1, 2000), -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 0, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_UDP, 5, 2000), -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 1, 65534), -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 1, GSO_BY_FRAGS), -EINVAL);
}

static void a_message_has_a_bounded_number_of_segments(struct kunit *test)
{
	u16 least = SZ_64K / IPOR_MAX_SEGMENTS;

	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 1, least),
			IPOR_HAVE_BIG_IPV4 ? 0 : -EINVAL);
	KUNIT_EXPECT_EQ(test, decode_big(test, IPPROTO_TCP, 1, least - 1), -EINVAL);
}

static struct kunit_case ipor_lane_cases[] = {
	KUNIT_CASE(header_is_as_specified),
	KUNIT_CASE(only_the_outermost_checksum_stays_partial),
	KUNIT_CASE(arbitrary_headers_are_refused_or_sound),
	KUNIT_CASE(tunnels_are_as_specified),
	KUNIT_CASE(tunnel_headers_are_bounded),
	KUNIT_CASE(damaged_tunnels_are_refused_or_sound),
	KUNIT_CASE(only_tcp_gso_may_be_big),
	KUNIT_CASE(a_message_has_a_bounded_number_of_segments),
	{}
};

static struct kunit_suite ipor_lane_suite = {
	.name		= "ipor_lane",
	.test_cases	= ipor_lane_cases,
};

kunit_test_suite(ipor_lane_suite);
