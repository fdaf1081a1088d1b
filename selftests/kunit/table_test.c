// SPDX-License-Identifier: GPL-2.0
/* Pruning a list of destinations while senders add to it. */

#include <kunit/test.h>

#include "../../ulp/dest/table.c"

#define MEMBERS	100

struct fixture {
	struct ipor_budget	budget;
	struct ipor_port	port;
	struct net_device	dev;
	struct ipor_ctx		ctx;
	struct ipor_binding	binding;
	struct ipor_dest_table	table;
	struct ipor_dest_list	list;
	unsigned int		added;
	unsigned int		seen;
	unsigned int		seen_atomically;
};

void ipor_ah_put(struct ipor_ah *ah) {}
void ipor_dest_drop_held(struct ipor_dest *dest) {}
void ipor_worker_wake(struct ipor_worker *worker, enum ipor_event event) {}
void ipor_worker_run_by(struct ipor_worker *worker, unsigned long when) {}

bool ipor_worker_elapsed(struct ipor_worker *worker, unsigned long since,
			 unsigned long time)
{
	return false;
}

static void release(struct ipor_dest *dest) {}

static const struct ipor_dest_ops dest_ops = { .release = release };

static void add_member(struct fixture *f)
{
	struct ipor_addr key = { .flags_qpn = cpu_to_be32(++f->added) };
	struct ipor_dest *dest = kzalloc(sizeof(*dest), GFP_ATOMIC);

	if (dest)
		ipor_dest_add(&f->list, dest, &key, IPOR_MAX_DESTS);
}

/* Each member that is looked at gets a successor, as in a flood. */
static void remove_if_odd(struct ipor_dest *dest)
{
	struct fixture *f = container_of(dest->list, struct fixture, list);

	f->seen++;
	if (in_softirq())
		f->seen_atomically++;
	else
		add_member(f);
	if (dest->serial % 2)
		ipor_dest_remove(dest);
}

static void pruning_lets_senders_run_and_still_ends(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	static const struct ipor_fabric fabric;

	KUNIT_ASSERT_NOT_NULL(test, f);
	f->port.budget = &f->budget;
	f->dev.num_tx_queues = 1;
	f->ctx.port = &f->port;
	f->ctx.dev = &f->dev;
	f->binding.ctx = &f->ctx;
	f->binding.fabric = &fabric;
	KUNIT_ASSERT_EQ(test, ipor_dest_table_init(&f->table, &f->binding), 0);
	ipor_dest_list_init(&f->list, &f->table, &dest_ops);
	while (f->added < MEMBERS)
		add_member(f);

	ipor_dest_list_for_each(&f->list, remove_if_odd);
	KUNIT_EXPECT_EQ(test, f->seen, MEMBERS);
	KUNIT_EXPECT_EQ(test, f->seen_atomically, 0);
	KUNIT_EXPECT_EQ(test, ipor_dest_count(&f->list), MEMBERS / 2 + MEMBERS);

	ipor_dest_list_for_each(&f->list, ipor_dest_remove);
	KUNIT_EXPECT_EQ(test, ipor_dest_count(&f->list), 0);
	ipor_dest_table_exit(&f->table);
}

static struct kunit_case ipor_table_cases[] = {
	KUNIT_CASE(pruning_lets_senders_run_and_still_ends),
	{}
};

static struct kunit_suite ipor_table_suite = {
	.name		= "ipor_table",
	.test_cases	= ipor_table_cases,
};

kunit_test_suite(ipor_table_suite);
