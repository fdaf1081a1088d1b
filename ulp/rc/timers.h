/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times that govern connections, in jiffies unless the name has a unit.
 *
 * Three things keep them. The worker looks at each connection once a tick, for
 * its states. An open outbound connection also has two timers: the watchdog's
 * runs while it has packets under way, and tx.c's while a flow waits to move.
 */
#ifndef _IPOR_RC_TIMERS_H
#define _IPOR_RC_TIMERS_H

/* A flow is bulk for this long after a TCP GSO packet. */
#define IPOR_BULK_TIME		HZ

/* Each state's deadline is a multiple of this, so none is missed by much. */
#define IPOR_CONN_TICK		(HZ / 2)
/* ib_cm gives up sooner, unless the peer keeps asking for more time. */
#define IPOR_CONNECT_TIMEOUT	(15 * HZ)
/* An idle connection holds a share of the peer's buffers for nothing. */
#define IPOR_OUTBOUND_IDLE	(60 * HZ)
/* This is longer, so that the sender closes first, with nothing in flight. */
#define IPOR_INBOUND_IDLE	(120 * HZ)
/* Where connections are scarce, one gives way after a much shorter pause. */
#define IPOR_EVICT_IDLE		(2 * HZ)
/* Flows may wait while a connection delivers its last packets. */
#define IPOR_RETIRE_TIMEOUT	(2 * HZ)
/* Not every device reports the last WQE. */
#define IPOR_LAST_WQE_TIMEOUT	HZ
/* A device that has not flushed a queue pair by then has hung. */
#define IPOR_DRAIN_TIMEOUT	(10 * HZ)

/* The backoff after a failure, of which the first in a row has none */
#define IPOR_MIN_CONNECT_DELAY	(HZ / 2)
#define IPOR_MAX_CONNECT_DELAY	(16 * HZ)
/* A connection that has lasted this long ends that row. */
#define IPOR_STABLE_TIME	(10 * HZ)
/* A peer that refuses lanes has a setting which its user may soon undo. */
#define IPOR_HOLDOFF_REFUSED	(60 * HZ)
/* One that knows no lanes is stock, or is booting if it once took a lane. */
#define IPOR_HOLDOFF_UNKNOWN	(3600 * HZ)
#define IPOR_HOLDOFF_BOOTING	HZ
/* How long a live peer may give no connection before UD's MTU applies to it */
#define IPOR_GIVE_UP_ALIVE	(10 * HZ)
/* The same for any peer. The stack stops sending to a dead one sooner. */
#define IPOR_GIVE_UP_ANY	(90 * HZ)

/* TCP's least delay for a loss probe, which a lane's probe stands in for */
#define IPOR_PROBE_DELAY_NS	(2 * NSEC_PER_MSEC)
/* A lane is stuck before TCP's least retransmission timeout has passed. */
#define IPOR_STUCK_TIME		(HZ / 10)
/* Time alone might only show that this host was busy, so checks count too. */
#define IPOR_STUCK_CHECKS	4
#define IPOR_CHECK_PERIOD	(HZ / 50)
/* Flows keep off a lane that keeps getting stuck for up to this long. */
#define IPOR_MAX_SHUN		(16 * HZ)
/* A longer round trip matters to TCP small queues, which allows about 1 ms. */
#define IPOR_LONG_PATH_NS	(250 * NSEC_PER_USEC)

/*
 * Nothing reports the arrival of a forwarded datagram. It is assumed this long
 * after the adapter has sent it, which covers a moderated interrupt.
 */
#define IPOR_GUARD_US		2000U
/* A flow is held only once it has run this many times as long as a hold. */
#define IPOR_PATIENCE		8
/* A held flow is looked at after a quarter of its wait, but no sooner. */
#define IPOR_MIN_POLL_US	50U

#endif /* _IPOR_RC_TIMERS_H */
