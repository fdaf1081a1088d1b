// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a link towards what is wanted, in three steps: bind it to the port and
 * ask to join, build the datapath from the broadcast record, and go live. The
 * only way back is to the start.
 */

#include <linux/rtnetlink.h>

#include "conn.h"
#include "dest.h"
#include "queue.h"
#include "trace.h"
#include "ulp.h"

/* Neither the end of DAD nor a port's step to Init raises an event. */
#define IPOR_MAX_PORT_POLL	(2 * HZ)
/* Time for the stack to notice the carrier */
#define IPOR_ANNOUNCE_DELAY	(HZ / 4)
/* A second apart. The first may outrun the switches' multicast tables. */
#define IPOR_ANNOUNCEMENTS	3
#define IPOR_STABLE_TIME	(10 * HZ)
/* ib_sa reports "busy" as a refusal. With backoff, this many take 4 to 8 s. */
#define IPOR_MAX_REFUSALS	7

static void ipor_state_set(struct ipor_link *link, enum ipor_state state)
{
	static const char * const names[] = IPOR_STATE_NAMES;

	if (state != link->state)
		trace_ipor_state(link->dev, names[state]);
	WRITE_ONCE(link->state, state);
	if (state == IPOR_STATE_JOINING || state == link->logged_state)
		return;

	link->logged_state = state;
	if (state != IPOR_STATE_DOWN && state != IPOR_STATE_RUNNING &&
	    net_ratelimit())
		netdev_info(link->dev, "no carrier: %s\n", names[state]);
}

void ipor_state_reset(struct ipor_link *link)
{
	if (!link->bound)
		return;

	rtnl_lock();
	/* The netdev may be unregistered by now, but then it has no carrier. */
	if (netif_carrier_ok(link->dev))
		netif_carrier_off(link->dev);
	ipor_datapath_stop(link);
	if (link->state == IPOR_STATE_RUNNING)
		ipor_state_set(link, IPOR_STATE_JOINING);
	rtnl_unlock();

	if (link->built) {
		ipor_conns_destroy(link);
		ipor_datapath_destroy(link);
		link->built = false;
	}
	ipor_dests_destroy(link);
	link->broadcast = NULL;
	if (link->fabric->close)
		link->fabric->close(link);
	ipor_port_release(&link->view);
	link->bound = false;
}

/* Takes RTNL, and says whether the netdev is still up and ours to change. */
static bool ipor_state_lock_netdev(struct ipor_link *link)
{
	rtnl_lock();
	return link->want_up && !test_bit(IPOR_EVENT_RESTART, &link->events);
}

static enum ipor_state ipor_state_bind(struct ipor_link *link,
				       const struct ipor_port_view *view)
{
	link->view = *view;
	if (link->fabric->open && link->fabric->open(link)) {
		ipor_port_release(&link->view);
		return IPOR_STATE_NO_RESOURCES;
	}
	link->bound = true;

	if (ipor_state_lock_netdev(link))
		ipor_link_show_address(link, view);
	rtnl_unlock();

	if (ipor_groups_start(link)) {
		ipor_state_reset(link);
		return IPOR_STATE_NO_RESOURCES;
	}
	return IPOR_STATE_JOINING;
}

static void ipor_state_follow_port(struct ipor_link *link)
{
	struct ipor_port_view view;
	enum ipor_state state;

	state = ipor_port_probe(link, &view);
	if (state == IPOR_STATE_JOINING && link->bound &&
	    !ipor_port_changed(&link->view, &view)) {
		ipor_port_release(&view);
		return;
	}

	ipor_state_reset(link);
	if (state == IPOR_STATE_JOINING)
		state = ipor_state_bind(link, &view);
	if (!link->bound)
		ipor_backoff_extend(&link->bind_backoff, IPOR_MAX_PORT_POLL);
	ipor_state_set(link, state);
}

static bool ipor_record_changed(const struct ib_sa_mcmember_rec *old,
				const struct ib_sa_mcmember_rec *new)
{
	return old->qkey != new->qkey || old->mtu != new->mtu ||
	       old->rate != new->rate || old->sl != new->sl ||
	       old->traffic_class != new->traffic_class ||
	       old->flow_label != new->flow_label ||
	       old->hop_limit != new->hop_limit;
}

/* The broadcast join was granted. Build the datapath that @record asks for. */
int ipor_state_adopt(struct ipor_link *link,
		     const struct ib_sa_mcmember_rec *record)
{
	int mtu;

	if (link->built) {
		if (!ipor_record_changed(&link->record, record))
			return 0;
		ipor_wake(link, IPOR_EVENT_RESTART);
		return -ESTALE;
	}

	mtu = ipor_limits_record_mtu(link->ibdev, link->port, record->mtu,
				     link->view.mtu);
	if (mtu < 0)
		return mtu;

	link->record = *record;
	link->group_mtu = mtu;
	WRITE_ONCE(link->mcast_mtu, ipor_limits_send_mtu(link->ibdev, mtu));
	if (ipor_datapath_build(link))
		return -ENOMEM;

	link->built = true;
	return 0;
}

static void ipor_state_go_live(struct ipor_link *link)
{
	if (ipor_state_lock_netdev(link)) {
		ipor_netdev_set_mcast_mtu(link->dev, link->mcast_mtu);
		ipor_conns_start(link);
		ipor_datapath_start(link);
		ipor_rings_catch_up(link);
		ipor_state_set(link, IPOR_STATE_RUNNING);
	}
	rtnl_unlock();

	link->live_since = jiffies;
	link->announced = 0;
	ipor_wake(link, IPOR_EVENT_GROUPS);
}

/* The outcome of a broadcast join, the first or a later one. */
void ipor_state_joined(struct ipor_link *link, int err, u16 sa_status)
{
	if (!err)
		link->refusals = 0;
	if (link->state == IPOR_STATE_RUNNING) {
		/* An SA that is merely away takes nothing from a running link. */
		if (err == -EINVAL && ++link->refusals >= IPOR_MAX_REFUSALS)
			ipor_wake(link, IPOR_EVENT_RESTART);
		return;
	}

	WRITE_ONCE(link->sa_status, sa_status);
	switch (err) {
	case 0:
		ipor_state_go_live(link);
		break;
	case -EINVAL:
		ipor_state_set(link, IPOR_STATE_JOIN_REFUSED);
		break;
	case -EMSGSIZE:
		ipor_state_set(link, IPOR_STATE_MTU_TOO_LARGE);
		break;
	case -ENOMEM:
		ipor_state_set(link, IPOR_STATE_NO_RESOURCES);
		break;
	case -EAGAIN:
	case -ENETRESET:
	case -ESTALE:
		break;
	default:
		ipor_state_set(link, IPOR_STATE_SA_SILENT);
	}
}

/* Peers may remember another QPN or LID for our IP addresses. */
static void ipor_state_announce(struct ipor_link *link)
{
	while (link->announced < IPOR_ANNOUNCEMENTS &&
	       ipor_due(link, link->live_since + IPOR_ANNOUNCE_DELAY + link->announced * HZ)) {
		link->announced++;
		if (ipor_state_lock_netdev(link))
			__netdev_notify_peers(link->dev);
		rtnl_unlock();
	}
}

static void ipor_state_recover(struct ipor_link *link)
{
	ipor_count(link, IPOR_FAULTS);
	if (net_ratelimit())
		netdev_warn(link->dev, "restarting after a queue fault\n");

	if (time_after(jiffies, link->live_since + IPOR_STABLE_TIME))
		link->bind_backoff.delay = 0;
	ipor_backoff_extend(&link->bind_backoff, IPOR_MAX_PORT_POLL);
	ipor_state_reset(link);
}

void ipor_state_advance(struct ipor_link *link, unsigned long events)
{
	bool port_event = events & BIT(IPOR_EVENT_PORT);

	if (!READ_ONCE(link->want_up)) {
		ipor_state_reset(link);
		ipor_state_set(link, IPOR_STATE_DOWN);
		return;
	}

	if (events & BIT(IPOR_EVENT_RESTART)) {
		ipor_state_reset(link);
		link->bind_backoff.delay = 0;
	} else if (events & BIT(IPOR_EVENT_FAULT) && link->built) {
		ipor_state_recover(link);
	}

	if (port_event ||
	    (!link->bound && ipor_backoff_over(link, &link->bind_backoff)))
		ipor_state_follow_port(link);
	if (!link->bound) {
		ipor_run_by(link, link->bind_backoff.until);
		return;
	}

	if (events & BIT(IPOR_EVENT_SUBNET))
		ipor_dests_distrust(link);
	if (events & BIT(IPOR_EVENT_CROWDED))
		link->crowded = true;
	if (link->crowded)
		ipor_peers_thin(link);
	if (events & BIT(IPOR_EVENT_GROUPS))
		link->groups_stale = true;
	if (link->state == IPOR_STATE_RUNNING && link->groups_stale)
		ipor_groups_sync(link);
	ipor_dests_service(link);

	if (link->state == IPOR_STATE_RUNNING) {
		if (events & BIT(IPOR_EVENT_RINGS) || link->rings_flushing)
			ipor_rings_repair(link);
		ipor_conns_service(link, events & BIT(IPOR_EVENT_CONNS));
		ipor_state_announce(link);
	}
}
