/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for timers, bits and the like. */
#ifndef _IPOR_COMPAT_CORE_H
#define _IPOR_COMPAT_CORE_H

#include <linux/hrtimer.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

/* RHEL 8's gcc refuses the kernel's macros for a struct that is only declared. */
#if !IPOR_HAVE_OPAQUE_RCU
#undef rcu_access_pointer
#define rcu_access_pointer(pointer) READ_ONCE(pointer)
#undef rcu_dereference_bh
#define rcu_dereference_bh(pointer) READ_ONCE(pointer)
#endif

#if !IPOR_HAVE_INIT_CSD
#define INIT_CSD(csd, function, data) \
	(*(csd) = (call_single_data_t) { .func = (function), .info = (data) })
#endif

#if !IPOR_HAVE_TEST_BIT_ACQUIRE
/* The load orders what follows, as in later kernels. */
#define test_bit_acquire(nr, addr) (!!(smp_load_acquire(&(addr)[BIT_WORD(nr)]) & BIT_MASK(nr)))
#endif

#if !IPOR_HAVE_RANDOM_BELOW
#define get_random_u32_below prandom_u32_max
#endif

#if !IPOR_HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync del_timer_sync
#endif

#if !IPOR_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if !IPOR_HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#endif /* _IPOR_COMPAT_CORE_H */
