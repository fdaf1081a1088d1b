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
	KUNIT_EXPECT_EQ(test, ipor_lane_decode(skb, &header, 1), 0);
	KUNIT_EXPECT_EQ(test, skb_checksum_start_offset(skb), 20);
	KUNIT_EXPECT_EQ(test, skb_shinfo(skb)->gso_size, 1992);
	kfree_skb(skb);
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

/* The header is sent in any case, as the first release would send it. */
static void expect_agreement(struct kunit *test, const struct partial_case *c, u16 start)
{
	struct sk_buff *skb = packet_of(test, IPOR_HARD_LEN + 100, c->proto);
	bool outermost = start && start == c->start;
	struct ipor_lane_header header;
	int err;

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
	skb->data[99] = 1;
	err = ipor_lane_decode(skb, &header, 1);
	KUNIT_EXPECT_EQ(test, !err, (bool)(start >= ipor_lane_ip_header_len(skb->protocol)));
	if (!err)
		KUNIT_EXPECT_EQ_MSG(test, (int)skb->ip_summed,
				    outermost ? CHECKSUM_PARTIAL : CHECKSUM_NONE,
				    "case %td, checksum from %u", c - partial_cases, start);
	if (!err && !outermost)
		KUNIT_EXPECT_FALSE(test, ip_compute_csum(skb->data + start, 100 - start));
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
	header.vnet = vnet;
	header.tunnel = random_field(seed, 1);
	accepted = !ipor_lane_decode(skb, &header, 1 + prandom_u32_state(seed) % 2);
	if (accepted)
		expect_sound(test, skb);
	kfree_skb(skb);
	return accepted;
}

static void arbitrary_headers_are_refused_or_sound(struct kunit *test)
{
	fuzz(test, header_round);
}

static struct kunit_case ipor_lane_cases[] = {
	KUNIT_CASE(header_is_as_specified),
	KUNIT_CASE(only_the_outermost_checksum_stays_partial),
	KUNIT_CASE(arbitrary_headers_are_refused_or_sound),
	{}
};

static struct kunit_suite ipor_lane_suite = {
	.name		= "ipor_lane",
	.test_cases	= ipor_lane_cases,
};

kunit_test_suite(ipor_lane_suite);
