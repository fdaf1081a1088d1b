// SPDX-License-Identifier: GPL-2.0
/* Sizes, MTUs and timers, for adapters that no lab has. */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/prandom.h>

#include "../../ulp/core/limits.c"
#include "../../ulp/core/quirks.c"

static const struct ib_device_attr roomy = {
	.max_qp = 131072, .max_qp_wr = 32768, .max_cqe = 4194303,
	.max_send_sge = 30, .max_recv_sge = 32,
	.max_srq = 8192, .max_srq_wr = 32767, .max_srq_sge = 31,
};

static const struct ib_device_attr frugal = {
	.max_ah = 1000, .max_qp = 256, .max_qp_wr = 256, .max_cqe = 4096,
	.max_send_sge = 4, .max_recv_sge = 4,
};

static void roomy_adapter_takes_64k_messages(struct kunit *test)
{
	struct ipor_limits limits;

	KUNIT_ASSERT_EQ(test, ipor_limits_derive(&limits, &roomy, 4096, IPOR_FOOTPRINT_NORMAL), 0);
	KUNIT_EXPECT_TRUE(test, limits.srq);
	KUNIT_EXPECT_EQ(test, limits.rc_recv_size, SZ_64K);
	KUNIT_EXPECT_EQ(test, limits.send_sges, MAX_SKB_FRAGS + 1);
	KUNIT_EXPECT_EQ(test, limits.ud_recv_depth, 512);
	KUNIT_EXPECT_EQ(test, ipor_limits_ud_buffer(&limits, 2044), 2048);
	KUNIT_EXPECT_EQ(test, ipor_limits_ud_buffer(&limits, 4092), 4096);
}

static void frugal_adapter_gets_less(struct kunit *test)
{
	struct ipor_limits limits;

	KUNIT_ASSERT_EQ(test, ipor_limits_derive(&limits, &frugal, 4096, IPOR_FOOTPRINT_NORMAL), 0);
	KUNIT_EXPECT_FALSE(test, limits.srq);
	KUNIT_EXPECT_EQ(test, limits.rc_recv_size, min(4 * PAGE_SIZE, 65536UL));
	KUNIT_EXPECT_LE(test, limits.ud_recv_depth, 256);
	KUNIT_EXPECT_EQ(test, limits.max_dests, 500);
}

/* An inbound lane completes two credit reports and its drain WR. */
static void small_link_has_room_for_every_slot(struct kunit *test)
{
	struct ipor_limits limits;

	KUNIT_ASSERT_EQ(test, ipor_limits_derive(&limits, &roomy, 4096, IPOR_FOOTPRINT_SMALL), 0);
	KUNIT_EXPECT_LE(test, limits.rc_max_outbound * (limits.rc_send_depth + IPOR_RC_EXTRA_WRS) +
			limits.rc_max_inbound * 3 + limits.cq_size / 32,
			ipor_limits_rc_cq_room(&limits, true));
}

static void hopeless_adapter_is_refused(struct kunit *test)
{
	struct ib_device_attr attr = frugal;
	struct ipor_limits limits;

	attr.max_recv_sge = 1;
	KUNIT_EXPECT_EQ(test, ipor_limits_derive(&limits, &attr, 2048, IPOR_FOOTPRINT_NORMAL),
			-EOPNOTSUPP);
}

/* Mostly small, since that is where limits bite. */
static int random_limit(struct rnd_state *seed, int bits)
{
	return prandom_u32_state(seed) % (2 << prandom_u32_state(seed) % bits);
}

static void expect_within(struct kunit *test, const struct ipor_limits *limits,
			  const struct ib_device_attr *attr, u32 mtu)
{
	u32 held = ipor_limits_moderation(limits, limits->ud_recv_depth);
	u32 group, size;

	KUNIT_ASSERT_LE(test, limits->cq_size, attr->max_cqe);
	KUNIT_ASSERT_LE(test, limits->send_sges, attr->max_send_sge);
	KUNIT_ASSERT_LE(test, limits->ud_recv_sges, attr->max_recv_sge);
	KUNIT_ASSERT_GE(test, limits->ud_max_buffer + IPOR_ENCAP_LEN, mtu);
	for (group = 256; group <= mtu; group *= 2) {
		size = ipor_limits_ud_buffer(limits, group - IPOR_ENCAP_LEN);
		KUNIT_ASSERT_GE(test, size + IPOR_ENCAP_LEN, group);
		KUNIT_ASSERT_LE(test, size, limits->ud_max_buffer);
		KUNIT_ASSERT_LE(test, 1 + PFN_UP(size) + (size < limits->ud_max_buffer),
				limits->ud_recv_sges);
	}
	KUNIT_ASSERT_LE(test, limits->ud_max_send_depth, attr->max_qp_wr);
	KUNIT_ASSERT_LE(test, limits->ud_max_recv_depth, attr->max_qp_wr);
	KUNIT_ASSERT_LE(test, limits->ud_send_depth, limits->ud_max_send_depth);
	KUNIT_ASSERT_LE(test, limits->ud_recv_depth, limits->ud_max_recv_depth);
	KUNIT_ASSERT_GE(test, limits->ud_reply_depth, 8);
	KUNIT_ASSERT_LE(test, limits->ud_reply_depth, attr->max_qp_wr);
	KUNIT_ASSERT_GT(test, limits->rc_send_depth, 0);
	KUNIT_ASSERT_LE(test, limits->rc_send_depth + IPOR_RC_SPARE_SENDS, attr->max_qp_wr);
	KUNIT_ASSERT_LE(test, limits->rc_big_depth, limits->srq ? limits->rc_recv_depth : 0);
	KUNIT_ASSERT_GT(test, limits->rc_recv_depth, 0);
	KUNIT_ASSERT_LE(test, limits->rc_recv_depth, limits->rc_max_recv_depth);
	KUNIT_ASSERT_LE(test, limits->rc_max_recv_depth,
			limits->srq ? attr->max_srq_wr : attr->max_qp_wr);
	KUNIT_ASSERT_LE(test, limits->rc_pages,
			limits->srq ? attr->max_srq_sge : attr->max_recv_sge);
	KUNIT_ASSERT_LE(test, limits->rc_recv_size, limits->rc_pages * PAGE_SIZE);
	KUNIT_ASSERT_LT(test, held, limits->rc_recv_depth);
	KUNIT_ASSERT_LT(test, held, limits->ud_recv_depth);
	KUNIT_ASSERT_GT(test, (int)ipor_limits_rc_cq_room(limits, true), 0);
	KUNIT_ASSERT_TRUE(test, attr->max_srq || !limits->srq);
}

static void no_adapter_is_asked_for_too_much(struct kunit *test)
{
	static const u32 mtus[] = { 256, 1024, 2048, 4096, 8192, 10240 };
	struct ipor_limits limits;
	struct ib_device_attr attr;
	struct rnd_state seed;
	int i, accepted = 0;
	u32 mtu;

	prandom_seed_state(&seed, 1);
	for (i = 0; i < 20000; i++) {
		attr.max_qp = random_limit(&seed, 20);
		attr.max_qp_wr = random_limit(&seed, 16);
		attr.max_cqe = random_limit(&seed, 22);
		attr.max_send_sge = random_limit(&seed, 6);
		attr.max_recv_sge = random_limit(&seed, 6);
		attr.max_srq = random_limit(&seed, 2);
		attr.max_srq_wr = random_limit(&seed, 16);
		attr.max_srq_sge = random_limit(&seed, 6);
		mtu = mtus[i % ARRAY_SIZE(mtus)];
		if (ipor_limits_derive(&limits, &attr, mtu, prandom_u32_state(&seed) % 2))
			continue;

		accepted++;
		expect_within(test, &limits, &attr, mtu);
	}
	KUNIT_EXPECT_GT(test, accepted, 1000);
}

static struct ib_device *device_of_class(struct kunit *test, u32 class)
{
	struct ib_device *ibdev = kunit_kzalloc(test, sizeof(*ibdev), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ibdev);
	ibdev->port_data = kunit_kcalloc(test, 2, sizeof(*ibdev->port_data), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, ibdev->port_data);
	ibdev->port_data[1].immutable.core_cap_flags = class;
	return ibdev;
}

static void omni_path_takes_large_records(struct kunit *test)
{
	struct ib_device *opa = device_of_class(test, RDMA_CORE_PORT_INTEL_OPA);

	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(opa, 1, IB_MTU_2048, 10240), 2044);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(opa, 1, 6, 10240), 8188);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(opa, 1, 7, 10240), 10236);
	KUNIT_EXPECT_EQ(test, ipor_limits_send_mtu(ipor_quirks_find(opa), 10236), 10236);
	opa->ops.driver_id = RDMA_DRIVER_HFI1;
	KUNIT_EXPECT_EQ(test, ipor_limits_send_mtu(ipor_quirks_find(opa), 10236), 8188);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(opa, 1, 7, 8192), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(opa, 1, 8, 10240), -EMSGSIZE);
}

static void infiniband_refuses_large_records(struct kunit *test)
{
	struct ib_device *ib = device_of_class(test, RDMA_CORE_PORT_IBA_IB);
	u8 mtu;

	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(ib, 1, IB_MTU_256, 4096), 252);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(ib, 1, IB_MTU_4096, 4096), 4092);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(ib, 1, IB_MTU_4096, 2048), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(ib, 1, 0, 4096), -EMSGSIZE);
	for (mtu = 6; mtu < 64; mtu++)
		KUNIT_EXPECT_EQ(test, ipor_limits_record_mtu(ib, 1, mtu, 10240), -EMSGSIZE);
}

static void stall_time_outlasts_a_retransmission(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ipor_limits_stall_time(0), 3 * HZ);
	/* After a slow handshake each wait may be 2.1 s. */
	KUNIT_EXPECT_EQ(test, ipor_limits_stall_time(19) / HZ, 5);
	KUNIT_EXPECT_EQ(test, ipor_limits_stall_time(255), 30 * HZ);
}

static void ack_timeout_outlasts_only_the_handshake(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ipor_limits_ack_timeout(19, 5 * NSEC_PER_MSEC), 14);
	KUNIT_EXPECT_EQ(test, ipor_limits_ack_timeout(19, 100 * NSEC_PER_MSEC), 15);
	KUNIT_EXPECT_EQ(test, ipor_limits_ack_timeout(19, 9 * NSEC_PER_SEC), 19);
	KUNIT_EXPECT_EQ(test, ipor_limits_ack_timeout(12, 0), 12);
}

static void moderation_follows_a_shortened_ring(struct kunit *test)
{
	struct ipor_limits limits = { .rc_recv_depth = 64 };

	KUNIT_EXPECT_LT(test, ipor_limits_moderation(&limits, IPOR_MIN_RING), IPOR_MIN_RING);
}

static struct kunit_case ipor_limits_cases[] = {
	KUNIT_CASE(roomy_adapter_takes_64k_messages),
	KUNIT_CASE(frugal_adapter_gets_less),
	KUNIT_CASE(small_link_has_room_for_every_slot),
	KUNIT_CASE(hopeless_adapter_is_refused),
	KUNIT_CASE(no_adapter_is_asked_for_too_much),
	KUNIT_CASE(omni_path_takes_large_records),
	KUNIT_CASE(infiniband_refuses_large_records),
	KUNIT_CASE(stall_time_outlasts_a_retransmission),
	KUNIT_CASE(ack_timeout_outlasts_only_the_handshake),
	KUNIT_CASE(moderation_follows_a_shortened_ring),
	{}
};

static struct kunit_suite ipor_limits_suite = {
	.name		= "ipor_limits",
	.test_cases	= ipor_limits_cases,
};

kunit_test_suite(ipor_limits_suite);

MODULE_DESCRIPTION("KUnit tests of IPoR");
MODULE_LICENSE("GPL");
