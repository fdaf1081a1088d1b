// SPDX-License-Identifier: GPL-2.0
/* The one work item of a link, and its timers. */

#include <linux/random.h>
#include <linux/sched/mm.h>

#include "dest.h"
#include "ulp.h"

#define IPOR_LONGEST_SLEEP	(60 * HZ)
#define IPOR_FIRST_BACKOFF	(HZ / 8)

static struct workqueue_struct *ipor_wq;

/* Any context */
void ipor_wake(struct ipor_link *link, enum ipor_event event)
{
	if (!test_and_set_bit(event, &link->events))
		mod_delayed_work(ipor_wq, &link->work, 0);
}

/* From the worker: run again no later than @when. */
void ipor_run_by(struct ipor_link *link, unsigned long when)
{
	if (time_before(when, link->next_run))
		link->next_run = when;
}

/* Has @when come? If not, the worker will run again by then. */
bool ipor_due(struct ipor_link *link, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;

	ipor_run_by(link, when);
	return false;
}

/* The same for @pause after @since, which may be any time ago */
bool ipor_rested(struct ipor_link *link, unsigned long since, unsigned long pause)
{
	return jiffies - since >= pause || ipor_due(link, since + pause);
}

/* The jitter keeps a subnet's hosts from retrying in step. */
void ipor_backoff_extend(struct ipor_backoff *backoff, unsigned long limit)
{
	backoff->delay = min(2 * backoff->delay ?: IPOR_FIRST_BACKOFF, limit);
	backoff->until = jiffies + backoff->delay -
			 get_random_u32_below(backoff->delay / 2);
}

bool ipor_backoff_over(struct ipor_link *link, const struct ipor_backoff *backoff)
{
	return !backoff->delay || ipor_due(link, backoff->until);
}

static void ipor_work(struct work_struct *work)
{
	struct ipor_link *link = container_of(work, struct ipor_link, work.work);
	unsigned int noio;

	if (READ_ONCE(link->dying))
		return;

	/* Reclaim may be writing over this very link. */
	noio = memalloc_noio_save();
	link->next_run = jiffies + IPOR_LONGEST_SLEEP;
	ipor_state_advance(link, xchg(&link->events, 0));
	ipor_ah_reap(link);
	memalloc_noio_restore(noio);

	if (READ_ONCE(link->want_up))
		queue_delayed_work(ipor_wq, &link->work,
				   max_t(long, link->next_run - jiffies, 0));
}

void ipor_worker_init(struct ipor_link *link)
{
	INIT_DELAYED_WORK(&link->work, ipor_work);
}

/* Take the worker's place and undo its work. No new event source may appear. */
void ipor_worker_exit(struct ipor_link *link)
{
	WRITE_ONCE(link->dying, true);
	cancel_delayed_work_sync(&link->work);
	ipor_state_reset(link);
	ipor_ah_reap(link);
	/* The last callbacks may have queued it again. */
	cancel_delayed_work_sync(&link->work);
}

int ipor_worker_module_init(void)
{
	/* Not WQ_MEM_RECLAIM: the worker waits for ib_cm and ib_addr, which have no rescuer. */
	ipor_wq = alloc_workqueue("ipor", WQ_UNBOUND, 0);
	return ipor_wq ? 0 : -ENOMEM;
}

void ipor_worker_module_exit(void)
{
	destroy_workqueue(ipor_wq);
}
