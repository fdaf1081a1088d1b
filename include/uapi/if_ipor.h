/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_IF_IPOR_H
#define _UAPI_IF_IPOR_H

#define IPOR_VERSION	"0.2.0"
#define IPOR_LINK_KIND	"ipor"

/* IFLA_INFO_DATA of the link kind. Only the mode can change after creation. */
enum {
	IFLA_IPOR_UNSPEC,
	IFLA_IPOR_PORT,		/* u32 */
	IFLA_IPOR_PKEY,		/* u16, reported with the top bit set */
	IFLA_IPOR_MODE,		/* u8, enum ipor_mode */
	IFLA_IPOR_LOCAL,	/* struct in6_addr, IPv4 as ::ffff:a.b.c.d */
	IFLA_IPOR_SA,		/* struct in6_addr */
	IFLA_IPOR_DEVICE,	/* string: the RDMA device */
	IFLA_IPOR_STATE,	/* u8, read-only: enum ipor_state */
	IFLA_IPOR_SA_STATUS,	/* u16, read-only: MAD status of a refusal */
	IFLA_IPOR_MCAST_MTU,	/* u32, read-only */
	IFLA_IPOR_DATAPATH,	/* u8, enum ipor_datapath */
	IFLA_IPOR_DATAPATH_REASON,	/* u8, read-only: the enum so named */
	IFLA_IPOR_REFUSAL,	/* u8, read-only: enum ipor_join_refusal */
	IFLA_IPOR_MEMBERSHIP,	/* u8, read-only: enum ipor_membership */
	IFLA_IPOR_FOOTPRINT,	/* u8, enum ipor_footprint */
	IFLA_IPOR_TCLASS,	/* u8: RoCE's IP traffic class */
	IFLA_IPOR_SL,		/* u8: RoCE's Ethernet priority */
	__IFLA_IPOR_MAX
};

#define IFLA_IPOR_MAX	(__IFLA_IPOR_MAX - 1)

enum ipor_mode {
	IPOR_MODE_DATAGRAM,
	IPOR_MODE_CONNECTED,
	IPOR_MODE_AUTO,
};

/* What carries UD. A link reports the one in use, and so never the first. */
enum ipor_datapath {
	IPOR_DATAPATH_AUTO,
	IPOR_DATAPATH_VERBS,
	IPOR_DATAPATH_VENDOR,
};

/* Every reason but the first is one for using verbs. */
enum ipor_datapath_reason {
	IPOR_REASON_OFFERED,
	IPOR_REASON_NOT_OFFERED,
	IPOR_REASON_OPTION,	/* of the link or the module */
	IPOR_REASON_TAKEN,	/* by another link, or by ib_ipoib */
	IPOR_REASON_QUEUES,	/* the numbers asked for do not suit it */
	IPOR_REASON_FAILED,
	IPOR_REASON_QKEY,
};

/* Every state but the last is a reason for having no carrier. */
enum ipor_state {
	IPOR_STATE_DOWN,		/* administratively */
	IPOR_STATE_PORT_DOWN,
	IPOR_STATE_NO_SM,		/* the port awaits a subnet manager */
	IPOR_STATE_NO_PKEY,		/* not in the port's table */
	IPOR_STATE_NO_ADDRESS,		/* the port lacks the GID */
	IPOR_STATE_JOINING,
	IPOR_STATE_SA_SILENT,		/* the broadcast join timed out */
	IPOR_STATE_JOIN_REFUSED,
	IPOR_STATE_MTU_TOO_LARGE,	/* the port cannot carry the group's */
	IPOR_STATE_NO_RESOURCES,
	IPOR_STATE_RUNNING,
};

/* Why the SA refused the broadcast join. The first is not reported. */
enum ipor_join_refusal {
	IPOR_JOIN_REFUSAL_UNKNOWN,
	IPOR_JOIN_REFUSAL_NO_GROUP,
	IPOR_JOIN_REFUSAL_MTU,	/* the group's is above the port's */
	IPOR_JOIN_REFUSAL_RATE,	/* the same */
};

/* The port's, in the link's partition. The first is not reported. */
enum ipor_membership {
	IPOR_MEMBERSHIP_FULL,
	IPOR_MEMBERSHIP_LIMITED,
};

/* How much memory a link's queues may take. The first is not reported. */
enum ipor_footprint {
	IPOR_FOOTPRINT_NORMAL,
	IPOR_FOOTPRINT_SMALL,
};

/* Initializers, so that the kernel's log and the tools use the same words. */
#define IPOR_MODE_NAMES {						\
	[IPOR_MODE_DATAGRAM]		= "datagram",			\
	[IPOR_MODE_CONNECTED]		= "connected",			\
	[IPOR_MODE_AUTO]		= "auto",			\
}

#define IPOR_DATAPATH_NAMES {						\
	[IPOR_DATAPATH_AUTO]		= "auto",			\
	[IPOR_DATAPATH_VERBS]		= "verbs",			\
	[IPOR_DATAPATH_VENDOR]		= "vendor",			\
}

#define IPOR_REASON_NAMES {						\
	[IPOR_REASON_OFFERED]		= "offered",			\
	[IPOR_REASON_NOT_OFFERED]	= "not-offered",		\
	[IPOR_REASON_OPTION]		= "option",			\
	[IPOR_REASON_TAKEN]		= "taken",			\
	[IPOR_REASON_QUEUES]		= "queues",			\
	[IPOR_REASON_FAILED]		= "failed",			\
	[IPOR_REASON_QKEY]		= "qkey",			\
}

#define IPOR_JOIN_REFUSAL_NAMES {					\
	[IPOR_JOIN_REFUSAL_UNKNOWN]	= "unknown",			\
	[IPOR_JOIN_REFUSAL_NO_GROUP]	= "no-group",			\
	[IPOR_JOIN_REFUSAL_MTU]		= "mtu",			\
	[IPOR_JOIN_REFUSAL_RATE]	= "rate",			\
}

#define IPOR_MEMBERSHIP_NAMES {						\
	[IPOR_MEMBERSHIP_FULL]		= "full",			\
	[IPOR_MEMBERSHIP_LIMITED]	= "limited",			\
}

#define IPOR_FOOTPRINT_NAMES {						\
	[IPOR_FOOTPRINT_NORMAL]		= "normal",			\
	[IPOR_FOOTPRINT_SMALL]		= "small",			\
}

#define IPOR_STATE_NAMES {						\
	[IPOR_STATE_DOWN]		= "down",			\
	[IPOR_STATE_PORT_DOWN]		= "port-down",			\
	[IPOR_STATE_NO_SM]		= "no-sm",			\
	[IPOR_STATE_NO_PKEY]		= "no-pkey",			\
	[IPOR_STATE_NO_ADDRESS]		= "no-address",			\
	[IPOR_STATE_JOINING]		= "joining",			\
	[IPOR_STATE_SA_SILENT]		= "sa-silent",			\
	[IPOR_STATE_JOIN_REFUSED]	= "join-refused",		\
	[IPOR_STATE_MTU_TOO_LARGE]	= "mtu-too-large",		\
	[IPOR_STATE_NO_RESOURCES]	= "no-resources",		\
	[IPOR_STATE_RUNNING]		= "running",			\
}

#endif /* _UAPI_IF_IPOR_H */
