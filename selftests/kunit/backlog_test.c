// SPDX-License-Identifier: GPL-2.0
/* The memory that a link's backlogs hold together. */

#include <kunit/test.h>

#include "io/backlog.h"

#define SLOW_PEERS	40

/* A connection's @flows backlogs take packets in turn, until none takes more. */
static void fill(struct kunit *test, struct ipor_backlog *backlogs, int flows, atomic_t *total)
{
	int refused = 0, i;
	struct sk_buff *skb;

	for (i = 0; refused < flows; i = (i + 1) % flows) {
		skb = alloc_skb(0, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, skb);
		skb->truesize = SZ_64K;
		if (ipor_backlog_takes(&backlogs[i], skb, ipor_backlog_limit(total, flows))) {
			ipor_backlog_add(&backlogs[i], total, skb);
			refused = 0;
		} else {
			kfree_skb(skb);
			refused++;
		}
	}
}

/* Returns the limit that is left for a further backlog. */
static int left_by(struct kunit *test, int conns, int flows)
{
	struct ipor_backlog *backlogs = kunit_kcalloc(test, conns * flows, sizeof(*backlogs),
						      GFP_KERNEL);
	atomic_t total = ATOMIC_INIT(0);
	struct sk_buff *skb;
	int left, i;

	KUNIT_ASSERT_NOT_NULL(test, backlogs);
	for (i = 0; i < conns * flows; i++)
		ipor_backlog_init(&backlogs[i]);
	for (i = 0; i < conns; i++)
		fill(test, &backlogs[i * flows], flows, &total);
	KUNIT_EXPECT_EQ(test, backlogs[0].bytes,
			min(IPOR_BACKLOG_BYTES, IPOR_CONN_BACKLOG_BYTES / flows));
	KUNIT_EXPECT_LE(test, atomic_read(&total), IPOR_LINK_BACKLOG_BYTES);
	left = ipor_backlog_limit(&total, 1);

	for (i = 0; i < conns * flows; i++) {
		KUNIT_EXPECT_LE(test, backlogs[i].bytes, IPOR_BACKLOG_BYTES);
		while ((skb = ipor_backlog_take(&backlogs[i], &total)))
			kfree_skb(skb);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&total), 0);
	return left;
}

static void slow_peers_share_one_limit(struct kunit *test)
{
	KUNIT_EXPECT_GE(test, left_by(test, SLOW_PEERS, 1), 0);
}

static void many_flows_to_one_slow_peer_leave_others_their_room(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, left_by(test, 4, 128), IPOR_BACKLOG_BYTES);
}

static struct kunit_case ipor_backlog_cases[] = {
	KUNIT_CASE(slow_peers_share_one_limit),
	KUNIT_CASE(many_flows_to_one_slow_peer_leave_others_their_room),
	{}
};

static struct kunit_suite ipor_backlog_suite = {
	.name		= "ipor_backlog",
	.test_cases	= ipor_backlog_cases,
};

kunit_test_suite(ipor_backlog_suite);
