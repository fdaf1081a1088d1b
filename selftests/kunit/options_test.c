// SPDX-License-Identifier: GPL-2.0
/* Damaged link options, taken as rtnetlink takes them. */

#include "../../net/options.c"

#include "fuzz.h"

static void put_options(struct rnd_state *seed, struct sk_buff *skb)
{
	static const struct in6_addr addresses[] = {
		{ .s6_addr = { 0xfe, 0x80, [15] = 1 } },
		{ .s6_addr = { [15] = 1 } },
		{ .s6_addr = { [10] = 0xff, 0xff, 192 } },
	};
	u32 choice = prandom_u32_state(seed);
	const struct in6_addr *address = &addresses[(choice >> 8) % ARRAY_SIZE(addresses)];

	nla_put_u8(skb, IFLA_IPOR_MODE, (choice >> 16) % 3);
	if (choice & BIT(0))
		nla_put_u32(skb, IFLA_IPOR_PORT, 1);
	if (choice & BIT(1))
		nla_put_u16(skb, IFLA_IPOR_PKEY, choice & BIT(2) ? 0x8001 : 1);
	if (choice & BIT(3))
		nla_put_in6_addr(skb, IFLA_IPOR_LOCAL, address);
	if (choice & BIT(4))
		nla_put_in6_addr(skb, IFLA_IPOR_SA, address);
}

static void expect_unicast(struct kunit *test, const struct nlattr *attr,
			   const struct in6_addr *address)
{
	KUNIT_EXPECT_EQ(test, ipv6_addr_any(address), !attr);
	KUNIT_EXPECT_NE(test, address->s6_addr[0], 0xff);
	if (ipv6_addr_v4mapped(address)) {
		KUNIT_EXPECT_NE(test, ntohl(address->s6_addr32[3]), 0);
		KUNIT_EXPECT_NE(test, address->s6_addr[12] >> 4, 0xe);
	}
}

/* Zero selects a default, so nothing that the user gave may come out as zero. */
static void expect_usable(struct kunit *test, struct nlattr *data[])
{
	struct ipor_config config = {};

	ipor_parse_options(data, &config);
	KUNIT_EXPECT_EQ(test, !config.port_num, !data[IFLA_IPOR_PORT]);
	KUNIT_EXPECT_EQ(test, config.pkey > 0x8000, !!data[IFLA_IPOR_PKEY]);
	expect_unicast(test, data[IFLA_IPOR_LOCAL], &config.local);
	expect_unicast(test, data[IFLA_IPOR_SA], &config.sa);
	if (data[IFLA_IPOR_MODE])
		KUNIT_EXPECT_LT(test, nla_get_u8(data[IFLA_IPOR_MODE]), 3);
}

static bool options_round(struct kunit *test, struct rnd_state *seed)
{
	struct nlattr *data[IFLA_IPOR_MAX + 1], *options;
	struct netlink_ext_ack extack = {};
	struct sk_buff *skb = test->priv;
	int err;

	skb_trim(skb, 0);
	put_options(seed, skb);
	fuzz_damage(seed, skb->data, skb->len);
	/* Of the exact size, so that KASAN sees a read past the end */
	options = kmemdup(skb->data, skb->len, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, options);

	err = nla_parse_deprecated(data, IFLA_IPOR_MAX, options, skb->len, ipor_policy, &extack) ?:
	      ipor_validate_options(data, &extack);
	if (err)
		KUNIT_EXPECT_NOT_NULL(test, extack._msg);
	else
		expect_usable(test, data);
	kfree(options);
	return !err;
}

static void damaged_options(struct kunit *test)
{
	test->priv = alloc_skb(128, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, test->priv);
	fuzz(test, options_round);
	kfree_skb(test->priv);
}

static struct kunit_case ipor_options_cases[] = {
	KUNIT_CASE(damaged_options),
	{}
};

static struct kunit_suite ipor_options_suite = {
	.name		= "ipor_options",
	.test_cases	= ipor_options_cases,
};

kunit_test_suite(ipor_options_suite);
