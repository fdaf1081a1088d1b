/* SPDX-License-Identifier: GPL-2.0 */
/* The timers and limits of destinations. Times are in jiffies. */
#ifndef _IPOR_DEST_TIMERS_H
#define _IPOR_DEST_TIMERS_H

#include <linux/jiffies.h>

/* Peers, and again groups: more than a subnet has LIDs for */
#define IPOR_MAX_DESTS		65536U

/* The longest pause after a failed request. An SA that refuses means it. */
#define IPOR_BACKOFF_SILENT	(2 * HZ)
#define IPOR_BACKOFF_REFUSED	(8 * HZ)

/*
 * The pause after a query that has found a path unchanged. It grows so long
 * because ARP monitors give signs of a move for ever.
 */
#define IPOR_RECHECK_FIRST	HZ
#define IPOR_RECHECK_LIMIT	(3600 * HZ)

/*
 * A sign ends its path's backoff if none of its kind has come for this long.
 * Evidence need only be told from an ARP monitor's next packet.
 */
#define IPOR_EVIDENCE_QUIET	(3 * HZ)
#define IPOR_GUESS_QUIET	(60 * HZ)

/* A new peer on a known port may be a host that has had time to reboot. */
#define IPOR_PATH_MAX_AGE	(60 * HZ)

/* ARP and neighbour discovery are repeated after about a second. */
#define IPOR_REPEAT_MIN		(HZ / 2)
#define IPOR_REPEAT_MAX		(3 * HZ)

/* How often such packets may hurry a port's query, or a peer's connection */
#define IPOR_HURRY_INTERVAL	HZ
/* Remote ports are told apart for that by a hash of this many bits. */
#define IPOR_SOURCE_HASH_BITS	7

/* How long an unused destination is kept. Coming back costs a request. */
#define IPOR_PEER_IDLE		(300 * HZ)
#define IPOR_SEND_ONLY_IDLE	(60 * HZ)
/* A peer without a path is kept only to remember that it has failed. */
#define IPOR_UNRESOLVED_IDLE	(10 * HZ)
/* Past three quarters of the limit, only the peers in use are kept. */
#define IPOR_CROWDED_IDLE	HZ

/* Expiry walks a whole list, so it hurries only when new peers need room. */
#define IPOR_EXPIRY_TICK	(10 * HZ)
#define IPOR_CROWDED_TICK	(HZ / 8)

#endif /* _IPOR_DEST_TIMERS_H */
