/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of the control plane. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ipor

#if !defined(_IPOR_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _IPOR_TRACE_H

#include <linux/netdevice.h>
#include <linux/tracepoint.h>

#include "wire.h"

TRACE_EVENT(ipor_state,
	    TP_PROTO(const struct net_device *dev, const char *state),
	    TP_ARGS(dev, state),
	    TP_STRUCT__entry(__array(char, dev, IFNAMSIZ)
			     __array(char, state, 16)),
	    TP_fast_assign(strscpy(__entry->dev, dev->name, IFNAMSIZ);
			   strscpy(__entry->state, state, 16);),
	    TP_printk("dev=%s state=%s", __entry->dev, __entry->state)
);

DECLARE_EVENT_CLASS(ipor_answer,
		    TP_PROTO(const struct net_device *dev,
			     const struct ipor_addr *addr, int err),
		    TP_ARGS(dev, addr, err),
		    TP_STRUCT__entry(__array(char, dev, IFNAMSIZ)
				     __array(u8, gid, 16)
				     __field(int, err)),
		    TP_fast_assign(strscpy(__entry->dev, dev->name, IFNAMSIZ);
				   memcpy(__entry->gid, &addr->gid, 16);
				   __entry->err = err;),
		    TP_printk("dev=%s gid=%pI6c err=%d", __entry->dev,
			      __entry->gid, __entry->err));

DEFINE_EVENT(ipor_answer, ipor_join,
	     TP_PROTO(const struct net_device *dev,
		      const struct ipor_addr *addr, int err),
	     TP_ARGS(dev, addr, err));

DEFINE_EVENT(ipor_answer, ipor_path,
	     TP_PROTO(const struct net_device *dev,
		      const struct ipor_addr *addr, int err),
	     TP_ARGS(dev, addr, err));

TRACE_EVENT(ipor_conn,
	    TP_PROTO(const struct net_device *dev, const struct ipor_addr *peer,
		     bool lane, bool inbound, const char *event),
	    TP_ARGS(dev, peer, lane, inbound, event),
	    TP_STRUCT__entry(__array(char, dev, IFNAMSIZ)
			     __array(u8, gid, 16)
			     __field(u32, qpn)
			     __field(bool, lane)
			     __field(bool, inbound)
			     __array(char, event, 24)),
	    TP_fast_assign(strscpy(__entry->dev, dev->name, IFNAMSIZ);
			   memcpy(__entry->gid, &peer->gid, 16);
			   __entry->qpn = ipor_addr_qpn(peer);
			   __entry->lane = lane;
			   __entry->inbound = inbound;
			   strscpy(__entry->event, event, 24);),
	    TP_printk("dev=%s gid=%pI6c qpn=%#x %s %s %s", __entry->dev,
		      __entry->gid, __entry->qpn,
		      __entry->inbound ? "inbound" : "outbound",
		      __entry->lane ? "lane" : "rc", __entry->event));

#endif /* _IPOR_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
