// SPDX-License-Identifier: GPL-2.0
/* The link header, on packets that came with no room for it. */

#include <kunit/test.h>

#include "../../net/header.c"
#include "../../ulp/core/counters.c"
#include "../../ulp/io/fraglist.c"

#define PACKET_LEN	100
#define IP_UDP_LEN	28
#define MEMBERS		3

static struct sk_buff *packet_with_headroom(struct kunit *test, unsigned int headroom, u8 fill)
{
	struct sk_buff *skb = alloc_skb(headroom + PACKET_LEN, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, skb);
	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	memset(skb_put(skb, PACKET_LEN), fill, PACKET_LEN);
	skb->protocol = htons(ETH_P_IP);
	return skb;
}

static void header_makes_its_own_room(struct kunit *test)
{
	struct sk_buff *skb;
	int headroom;

	for (headroom = 0; headroom <= IPOR_HARD_LEN; headroom++) {
		skb = packet_with_headroom(test, headroom, 1);
		KUNIT_EXPECT_EQ(test, ipor_header_create(skb, NULL, ETH_P_IP, NULL, NULL, 0),
				(int)IPOR_HARD_LEN);
		KUNIT_EXPECT_EQ(test, skb_network_offset(skb), (int)IPOR_HARD_LEN);
		KUNIT_EXPECT_NULL(test, memchr_inv(skb_network_header(skb), 1, PACKET_LEN));
		kfree_skb(skb);
	}
}

/* As GRO builds it. Only the middle member lacks room. */
static struct sk_buff *fraglist(struct kunit *test)
{
	struct sk_buff *skb = packet_with_headroom(test, 128, 0);
	struct sk_buff **link = &skb_shinfo(skb)->frag_list;
	int i;

	for (i = 1; i <= MEMBERS; i++, link = &(*link)->next) {
		*link = packet_with_headroom(test, i == 2 ? ETH_HLEN : 32, i);
		skb_pull(*link, IP_UDP_LEN);
		skb->len += (*link)->len;
		skb->data_len += (*link)->len;
	}
	skb_shinfo(skb)->gso_type = SKB_GSO_FRAGLIST | SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = PACKET_LEN - IP_UDP_LEN;
	return skb;
}

/* Returns the least headroom of any member. */
static int check_members(struct kunit *test, struct sk_buff *skb)
{
	int count = 0, least = INT_MAX;
	struct sk_buff *member;

	skb_walk_frags(skb, member) {
		count++;
		KUNIT_EXPECT_NULL(test, memchr_inv(skb_network_header(member), count, PACKET_LEN));
		least = min_t(int, least, skb_network_header(member) - member->head);
	}
	KUNIT_EXPECT_EQ(test, count, MEMBERS);
	return least;
}

static void expect_room(struct kunit *test, int tunnel_len)
{
	struct sk_buff *skb = fraglist(test), *clone = skb_clone(skb, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, clone);
	if (tunnel_len) {
		skb_reset_inner_network_header(skb);
		skb->encapsulation = 1;
		skb_push(skb, tunnel_len);
		skb_reset_network_header(skb);
	}
	skb_push(skb, IPOR_HARD_LEN);

	ipor_features_check(skb, NULL, 0);
	KUNIT_EXPECT_GE(test, check_members(test, skb), tunnel_len + (int)IPOR_HARD_LEN);
	kfree_skb(skb);
	KUNIT_EXPECT_EQ(test, check_members(test, clone), ETH_HLEN);
	kfree_skb(clone);
}

static void fraglist_gets_room_and_its_clone_is_untouched(struct kunit *test)
{
	expect_room(test, 0);
	expect_room(test, 70);
}

static struct kunit_case ipor_header_cases[] = {
	KUNIT_CASE(header_makes_its_own_room),
	KUNIT_CASE(fraglist_gets_room_and_its_clone_is_untouched),
	{}
};

static struct kunit_suite ipor_header_suite = {
	.name		= "ipor_header",
	.test_cases	= ipor_header_cases,
};

kunit_test_suite(ipor_header_suite);
