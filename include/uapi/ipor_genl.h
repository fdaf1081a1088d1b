/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The generic netlink family that lists links, groups and peers. */
#ifndef _UAPI_IPOR_GENL_H
#define _UAPI_IPOR_GENL_H

#define IPOR_GENL_NAME		"ipor"
#define IPOR_GENL_VERSION	1
#define IPOR_GENL_MCGRP_MONITOR	"monitor"

/* Each GET is a dump. Those of groups and peers need IPOR_A_IFINDEX. */
enum {
	IPOR_CMD_UNSPEC,
	IPOR_CMD_LINK_GET,
	IPOR_CMD_GROUP_GET,
	IPOR_CMD_PEER_GET,
	IPOR_CMD_LINK_CHANGE_NTF,	/* a link's state has changed */
};

enum {
	IPOR_A_UNSPEC,

	IPOR_A_IFINDEX,		/* u32 */
	IPOR_A_IFNAME,		/* string */
	IPOR_A_LINK_INFO,	/* nest of IFLA_IPOR_*, for either kind */

	/* Groups and peers */
	IPOR_A_GID,		/* struct in6_addr */
	IPOR_A_LID,		/* u32, on InfiniBand and Omni-Path */
	IPOR_A_RESOLVED,	/* flag: it is joined, or has a path */
	IPOR_A_ERROR,		/* u8, enum ipor_error: the last, if any */
	IPOR_A_ERROR_AGE,	/* u32, in seconds */

	/* Groups */
	IPOR_A_SEND_ONLY,	/* flag */

	/* Peers. Those after the first come only with a path. */
	IPOR_A_QPN,		/* u32 */
	IPOR_A_PATH_MTU,	/* u32, the path record's */
	IPOR_A_TRANSPORT,	/* u8, enum ipor_transport */
	IPOR_A_CONNECTIONS,	/* u32, outbound and open */
	IPOR_A_MTU,		/* u32, the transport's largest IP packet */

	/* Links: the last verb that failed, if any, with IPOR_A_ERROR_AGE */
	IPOR_A_VERB,		/* string */
	IPOR_A_VERB_ERRNO,	/* u32 */

	/* Groups and peers that are resolved */
	IPOR_A_SL,		/* u8 */
	IPOR_A_RATE,		/* u32, in Mbit/s, if the record has one */
	__IPOR_A_MAX
};

#define IPOR_A_MAX	(__IPOR_A_MAX - 1)

enum ipor_transport {
	IPOR_UD,
	IPOR_RC,	/* RFC 4755 */
	IPOR_LANE,
	IPOR_TRANSPORTS
};

#define IPOR_TRANSPORT_NAMES { "ud", "rc", "lane" }

enum ipor_error {
	IPOR_ERROR_NONE,
	IPOR_ERROR_REFUSED,		/* the join or the path query */
	IPOR_ERROR_NO_ANSWER,		/* to the same */
	IPOR_ERROR_MTU_TOO_LARGE,
	IPOR_ERROR_NO_RESOURCES,
	IPOR_ERROR_CONN_FAILED,
	IPOR_ERROR_CONN_BUSY,
	IPOR_ERROR_LANES_REFUSED,
	IPOR_ERROR_LANES_UNKNOWN,
	IPOR_ERROR_LANES_VERSION,
};

#define IPOR_ERROR_NAMES {						\
	[IPOR_ERROR_NONE]		= "none",			\
	[IPOR_ERROR_REFUSED]		= "refused",			\
	[IPOR_ERROR_NO_ANSWER]		= "no-answer",			\
	[IPOR_ERROR_MTU_TOO_LARGE]	= "mtu-too-large",		\
	[IPOR_ERROR_NO_RESOURCES]	= "no-resources",		\
	[IPOR_ERROR_CONN_FAILED]	= "conn-failed",		\
	[IPOR_ERROR_CONN_BUSY]		= "conn-busy",			\
	[IPOR_ERROR_LANES_REFUSED]	= "lanes-refused",		\
	[IPOR_ERROR_LANES_UNKNOWN]	= "lanes-unknown",		\
	[IPOR_ERROR_LANES_VERSION]	= "lanes-version",		\
}

#endif /* _UAPI_IPOR_GENL_H */
