// SPDX-License-Identifier: GPL-2.0
/* Damaged CM private data, SA replies and discovery packets. */

#include <linux/unaligned.h>

#include "../../ulp/fabric/sa_record.c"
#include "../../ulp/io/ip.c"
#include "../../ulp/rc/hello.c"

#include "fuzz.h"

static const union ib_gid group = { .raw = { 0xff, 0x12, 0x40, 0x1b } };
static const union ib_gid port = { .raw = { 0xfe, 0x80, [15] = 1 } };

static bool hello_round(struct kunit *test, struct rnd_state *seed)
{
	enum ipor_transport transport = prandom_u32_state(seed) & 1 ? IPOR_LANE : IPOR_RC;
	u32 header = transport == IPOR_LANE ? 16 : 4, size;
	struct ipor_hello hello = {};
	enum ipor_reject refusal = IPOR_REJECT_NONE;
	struct ipor_offer offer = { IPOR_MAX_IP_LEN };

	ipor_hello_write(&hello, transport, 0x4242, prandom_u32_state(seed) % 256, &offer, 1);
	fuzz_damage(seed, &hello, sizeof(hello));
	size = be32_to_cpu(hello.recv_size);

	/* As Documentation/protocol.rst has it */
	if (size < header + 68 || (transport == IPOR_LANE && !hello.version))
		refusal = IPOR_REJECT_MALFORMED;
	else if (transport == IPOR_LANE && hello.version != 3)
		refusal = IPOR_REJECT_VERSION;
	KUNIT_EXPECT_EQ(test, ipor_hello_check(&hello, transport), refusal);
	if (refusal)
		return false;

	offer = ipor_hello_read(&hello, transport);
	if (transport == IPOR_RC)
		size = min(size, 0xffff + header);
	KUNIT_EXPECT_EQ(test, (u64)offer.mtu + header, size);
	KUNIT_EXPECT_TRUE(test, transport == IPOR_LANE || !offer.features);
	return true;
}

static void damaged_hellos(struct kunit *test)
{
	fuzz(test, hello_round);
}

static bool is_retried_soon(enum ipor_transport transport, unsigned int reason, u8 refusal)
{
	enum ipor_close_reason why = ipor_hello_read_rejection(transport, reason, &refusal);

	return why == IPOR_CLOSE_ERROR || why == IPOR_CLOSE_BUSY;
}

/* The other reasons stop lanes for long, which a passing trouble or plain RC must never cause. */
static void every_rejection(struct kunit *test)
{
	unsigned int reason, refusal;
	bool passing;

	for (reason = 0; reason < 64; reason++) {
		for (refusal = 0; refusal <= U8_MAX; refusal++) {
			passing = reason == IB_CM_REJ_TIMEOUT || reason == IB_CM_REJ_STALE_CONN ||
				  (reason == IB_CM_REJ_CONSUMER_DEFINED &&
				   refusal == IPOR_REJECT_BUSY);
			KUNIT_ASSERT_EQ(test, is_retried_soon(IPOR_LANE, reason, refusal), passing);
			KUNIT_ASSERT_TRUE(test, is_retried_soon(IPOR_RC, reason, refusal));
		}
	}
}

/* Returns whether the header still passes. */
static bool damage_reply(struct kunit *test, struct rnd_state *seed, struct ib_sa_mad *reply,
			 u16 attribute)
{
	struct ib_mad_hdr sound = {
		.class_version	= IB_SA_CLASS_VERSION,
		.method		= IB_MGMT_METHOD_GET_RESP,
		.attr_id	= cpu_to_be16(attribute),
	};
	struct ib_mad_hdr *header = &reply->mad_hdr;
	bool intact;

	*header = sound;
	fuzz_damage(seed, reply, offsetof(struct ib_sa_mad, data[64]));
	intact = header->class_version == sound.class_version && !header->status &&
		 header->method == sound.method && header->attr_id == sound.attr_id;
	KUNIT_EXPECT_EQ(test, !ipor_sa_check_reply(reply, attribute), intact);
	return intact;
}

static bool member_round(struct kunit *test, struct rnd_state *seed)
{
	struct ib_sa_mcmember_rec record = {
		.mgid = group, .port_gid = port, .pkey = htons(0x8001), .join_state = 1,
	};
	struct ib_sa_mad reply = {};

	ipor_sa_write_member(&record, (struct ipor_mcmember *)reply.data);
	if (!damage_reply(test, seed, &reply, IB_SA_ATTR_MC_MEMBER_REC) ||
	    ipor_sa_read_member(&reply, &record))
		return false;

	KUNIT_EXPECT_MEMEQ(test, reply.data, &group, sizeof(group));
	KUNIT_EXPECT_MEMEQ(test, reply.data + 16, &port, sizeof(port));
	KUNIT_EXPECT_EQ(test, get_unaligned_be16(reply.data + 40) & 0x7fff, 1);
	KUNIT_EXPECT_EQ(test, reply.data[48] & 1, 1);

	KUNIT_EXPECT_EQ(test, record.mtu, reply.data[38] & 0x3f);
	KUNIT_EXPECT_EQ(test, record.rate, reply.data[42] & 0x3f);
	KUNIT_EXPECT_EQ(test, record.sl, reply.data[44] >> 4);
	KUNIT_EXPECT_EQ(test, ntohl(record.flow_label),
			get_unaligned_be24(reply.data + 44) & 0xfffff);
	KUNIT_EXPECT_GE(test, ipor_sa_read_lease(&reply), 3);
	KUNIT_EXPECT_LE(test, ipor_sa_read_lease(&reply), 3600);
	return true;
}

static void damaged_join_replies(struct kunit *test)
{
	fuzz(test, member_round);
}

static bool path_round(struct kunit *test, struct rnd_state *seed)
{
	struct sa_path_rec path = { .dgid = group, .sgid = port, .mtu = IB_MTU_2048 };
	struct ib_sa_mad reply = {};

	ib_sa_pack_path(&path, reply.data);
	if (!damage_reply(test, seed, &reply, IB_SA_ATTR_PATH_REC) ||
	    ipor_sa_read_path(&reply, &path))
		return false;

	KUNIT_EXPECT_MEMEQ(test, reply.data + 8, &group, sizeof(group));
	KUNIT_EXPECT_MEMEQ(test, reply.data + 24, &port, sizeof(port));
	KUNIT_EXPECT_NE(test, path.mtu, 0);
	KUNIT_EXPECT_EQ(test, path.mtu, reply.data[54] & 0x3f);
	KUNIT_EXPECT_LT(test, path.sl, 16);
	KUNIT_EXPECT_LT(test, ntohl(path.flow_label), BIT(20));
	KUNIT_EXPECT_EQ(test, ntohl(sa_path_get_dlid(&path)), 0);
	return true;
}

static void damaged_path_replies(struct kunit *test)
{
	fuzz(test, path_round);
}

/* The packet is cut anywhere, and split anywhere between its head and a page. */
static bool discovery_round(struct kunit *test, struct rnd_state *seed)
{
	u8 packet[96] = { [6] = IPPROTO_ICMPV6, [40] = NDISC_NEIGHBOUR_SOLICITATION, [64] = 1 };
	u32 len = 1 + prandom_u32_state(seed) % sizeof(packet);
	u32 head = prandom_u32_state(seed) % (len + 1);
	bool arp = prandom_u32_state(seed) % 4 == 0;
	struct sk_buff *skb = test->priv;
	bool discovery, named;
	struct ipor_addr sender;

	prandom_bytes_state(seed, packet + 8, 32);
	prandom_bytes_state(seed, packet + 68, 20);
	fuzz_damage(seed, packet, sizeof(packet));

	skb->protocol = htons(arp ? ETH_P_ARP : ETH_P_IPV6);
	skb->len = len;
	skb->data_len = len - head;
	skb_set_tail_pointer(skb, head);
	skb_frag_size_set(&skb_shinfo(skb)->frags[0], len - head);
	memcpy(skb->data, packet, head);
	memcpy(skb_frag_address(&skb_shinfo(skb)->frags[0]), packet + head, len - head);

	discovery = arp ||
		    (len > 40 && packet[6] == 58 && (packet[40] == 135 || packet[40] == 136));
	KUNIT_EXPECT_EQ(test, ipor_ip_is_discovery(skb, 0, skb->protocol), discovery);
	if (!discovery)
		return false;

	named = arp ? len >= 28 : len >= 88 && (packet[64] == 1 || packet[64] == 2);
	KUNIT_EXPECT_EQ(test, ipor_ip_discovery_sender(skb, &sender), named);
	if (named)
		KUNIT_EXPECT_MEMEQ(test, &sender, packet + (arp ? 8 : 68), sizeof(sender));
	return named;
}

static void damaged_discovery_packets(struct kunit *test)
{
	struct sk_buff *skb;
	int err;

	skb = alloc_skb_with_frags(96, 96, 0, &err, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, skb);
	test->priv = skb;
	fuzz(test, discovery_round);
	kfree_skb(skb);
}

static struct kunit_case ipor_parsers_cases[] = {
	KUNIT_CASE(damaged_hellos),
	KUNIT_CASE(every_rejection),
	KUNIT_CASE(damaged_join_replies),
	KUNIT_CASE(damaged_path_replies),
	KUNIT_CASE(damaged_discovery_packets),
	{}
};

static struct kunit_suite ipor_parsers_suite = {
	.name		= "ipor_parsers",
	.test_cases	= ipor_parsers_cases,
};

kunit_test_suite(ipor_parsers_suite);
