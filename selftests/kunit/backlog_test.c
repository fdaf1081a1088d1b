// SPDX-License-Identifier: GPL-2.0
/* The memory that a link's backlogs hold together. */

#include <kunit/test.h>

#include "io/backlog.h"

#define SLOW_PEERS	40

static void fill(struct kunit *test, struct ipor_backlog *backlog)
{
	struct sk_buff *skb;

	while (!ipor_backlog_is_full(backlog)) {
		skb = alloc_skb(0, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, skb);
		skb->truesize = SZ_64K;
		ipor_backlog_add(backlog, skb);
	}
}

static void slow_peers_share_one_limit(struct kunit *test)
{
	struct ipor_backlog *backlogs = kunit_kcalloc(test, SLOW_PEERS, sizeof(*backlogs),
						      GFP_KERNEL);
	atomic_t total = ATOMIC_INIT(0);
	struct sk_buff *skb;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, backlogs);
	for (i = 0; i < SLOW_PEERS; i++) {
		ipor_backlog_init(&backlogs[i], &total);
		fill(test, &backlogs[i]);
		KUNIT_EXPECT_LE(test, backlogs[i].bytes, IPOR_BACKLOG_BYTES + SZ_64K);
	}
	KUNIT_EXPECT_GE(test, backlogs[0].bytes, IPOR_BACKLOG_BYTES);
	KUNIT_EXPECT_LE(test, atomic_read(&total), IPOR_LINK_BACKLOG_BYTES + SZ_64K);

	for (i = 0; i < SLOW_PEERS; i++)
		while ((skb = ipor_backlog_take(&backlogs[i])))
			kfree_skb(skb);
	KUNIT_EXPECT_EQ(test, atomic_read(&total), 0);
}

static struct kunit_case ipor_backlog_cases[] = {
	KUNIT_CASE(slow_peers_share_one_limit),
	{}
};

static struct kunit_suite ipor_backlog_suite = {
	.name		= "ipor_backlog",
	.test_cases	= ipor_backlog_cases,
};

kunit_test_suite(ipor_backlog_suite);
