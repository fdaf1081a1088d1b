# SPDX-License-Identifier: GPL-2.0
"""Usage: sa_sequence.py SEED COUNT

Prints random requests for tools/ipor-sa/test/probe, from four ports. They stay
clear of the differences from OpenSM that Documentation/ipor-sa.rst lists.
"""
import random
import sys

QKEYS = {0xffff: 0xb1b, 0x8001: 0x1234}
GROUPS = [("ff12:401b:ffff::ffff:ffff", 0xffff), ("ff12:401b:8001::ffff:ffff", 0x8001),
          ("ff12:401b:ffff::1", 0xffff), ("ff12:601b:ffff::2", 0xffff),
          ("ff12:601b:8001::1", 0x8001), ("ff12:1::1", 0xffff), ("ff12:1::2", 0x8001)]
BAD_GROUPS = [("ff12:401b:8002::1", 0x8002), ("ff12:1::3", 0x8002), ("fe12::1", 0xffff),
              ("ff32:1::1", 0xffff), ("ff12:a01b::1", 0xffff)]
RATE_OF_PORTS = 7


def chance(probability):
    return random.random() < probability


def some_group():
    return random.choice(BAD_GROUPS if chance(0.08) else GROUPS)


def join_state(port):
    """No port holds both kinds of full membership."""
    return 8 if port == 2 else random.choice([1, 1, 1, 1, 2, 3, 4, 5, 6, 0])


def wishes():
    words = []
    if chance(0.25):
        words += [f"mtu_sel={random.randrange(4)} mtu={random.choice([0, 1, 2, 3, 4, 5, 5, 9])}"]
    if chance(0.25):
        rate = random.choice([1, RATE_OF_PORTS, RATE_OF_PORTS, random.randrange(2, 23), 40])
        words += [f"rate_sel={random.randrange(4)} rate={rate}"]
    return words


def components(pkey, probability):
    """Each is named with that probability, and is now and then wrong."""
    right = {"qkey": QKEYS.get(pkey, 0), "pkey": pkey, "tclass": 0, "sl": 0, "flow": 0, "hop": 0}
    return [f"{name}={value + chance(0.04)}" for name, value in right.items()
            if chance(probability)]


def join(port):
    mgid, pkey = some_group()
    gid = "fec0::1" if chance(0.02) else f"@{port}"
    state = "~state=1" if chance(0.02) else f"state={join_state(port)}"
    return ["set mcmember", f"mgid={mgid} portgid={gid} {state} ~scope=2 ~life=18",
            *components(pkey, random.choice([1, 1, 0.9, 0.3])), *wishes()]


def leave(port):
    return ["delete mcmember", f"mgid={some_group()[0]} portgid=@{port} state={join_state(port)}"]


def query(port):
    mgid, pkey = some_group()
    filters = [f"mgid={mgid}", f"portgid=@{random.randrange(4)}", "sa_key=1"]
    rare = [f"mlid={0xc000 + random.randrange(6)}", f"state={join_state(port)}",
            f"scope={random.choice([2, 5])}"]
    return [random.choice(["get", "table"]), "mcmember",
            *(word for word in filters if chance(0.5)), *(word for word in rare if chance(0.1)),
            *components(pkey, 0.15), *wishes()]


def path(port):
    words = [random.choice(["get", "table"]), "path", f"sgid=@{port} paths=1",
             "dgid=fe80::99" if chance(0.1) else f"dgid=@{random.randrange(4)}",
             f"pkey={random.choice([0xffff, 0xffff, 0x8001, 0x8002])}"]
    words += [word for word in wishes()
              if not word.startswith(("rate_sel=2", f"rate_sel=1 rate={RATE_OF_PORTS}"))]
    if chance(0.3):
        words += [f"sl={random.randrange(16)}"]
    if chance(0.3):
        words += [f"life_sel={random.randrange(4)} life={random.randrange(16, 21)}"]
    return words


random.seed(sys.argv[1])
# Every port stays in some group, and port 3 stays in the configured ones.
for number in range(4):
    print(number, "set mcmember mgid=ff12:1::99 state=1 qkey=1 pkey=0xffff tclass=0 sl=0 flow=0",
          f"~scope=2 ~life=18 portgid=@{number}")
for broadcast, _ in GROUPS[:2]:
    print(f"3 set mcmember mgid={broadcast} portgid=@3 state=1")
for _ in range(int(sys.argv[2])):
    number = random.randrange(3)
    print(number, *random.choices([join, leave, query, path], [3, 3, 3, 1])[0](number))
