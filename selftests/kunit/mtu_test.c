// SPDX-License-Identifier: GPL-2.0
/* How the MTU follows the broadcast group, the mode and the user. */

#include <kunit/test.h>

#include "../../net/mtu.h"

static const struct ipor_mtu omni_path = {
	.datagram_max = 10236, .connected_max = 65520, .ud = 10236,
};

static void mtu_follows_the_group(struct kunit *test)
{
	struct ipor_mtu mtu = omni_path;

	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_AUTO), 10236);
	mtu.ud = 2044;
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_AUTO), 2044);
	mtu.ud = 8188;
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_DATAGRAM), 8188);
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_CONNECTED), 65520);
}

static void users_mtu_outlasts_a_smaller_group(struct kunit *test)
{
	struct ipor_mtu mtu = omni_path;

	ipor_mtu_set_admin(&mtu, IPOR_MODE_AUTO, 4092);
	mtu.ud = 2044;
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_AUTO), 2044);
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_CONNECTED), 4092);
	mtu.ud = 8188;
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_AUTO), 4092);
}

static void asking_for_the_groups_mtu_resumes_following(struct kunit *test)
{
	struct ipor_mtu mtu = omni_path;

	mtu.ud = 2044;
	ipor_mtu_set_admin(&mtu, IPOR_MODE_AUTO, 1500);
	ipor_mtu_set_admin(&mtu, IPOR_MODE_AUTO, 2044);
	mtu.ud = 4092;
	KUNIT_EXPECT_EQ(test, ipor_mtu_effective(&mtu, IPOR_MODE_AUTO), 4092);
}

static struct kunit_case ipor_mtu_cases[] = {
	KUNIT_CASE(mtu_follows_the_group),
	KUNIT_CASE(users_mtu_outlasts_a_smaller_group),
	KUNIT_CASE(asking_for_the_groups_mtu_resumes_following),
	{}
};

static struct kunit_suite ipor_mtu_suite = {
	.name		= "ipor_mtu",
	.test_cases	= ipor_mtu_cases,
};

kunit_test_suite(ipor_mtu_suite);
