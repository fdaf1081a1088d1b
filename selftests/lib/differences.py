#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: differences.py FOLDER FOLDER

Each folder has, for step N of a script, the command in N.command, its status and
errors in N.result, "ip -d -j link show" in N.json, and sysfs files as grep lists them
in N.sysfs. Prints "KEY<tab>example" for each kind of difference.
"""

import json
import re
import sys
from pathlib import Path


def flatten(value, prefix=''):
    if not isinstance(value, (dict, list)):
        yield prefix, value
    elif isinstance(value, list) and not all(isinstance(item, dict) for item in value):
        yield prefix, sorted(value)
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(item, f'{prefix}.{key}' if prefix else key)


def state(step):
    command = step.read_text().strip()
    found = {('', command): step.with_suffix('.result').read_text()}
    for link in json.loads(step.with_suffix('.json').read_text()):
        found |= {(link.get('ifname'), key): value for key, value in flatten(link)}
    for line in step.with_suffix('.sysfs').read_text().splitlines():
        path, value = line.split(':', 1)
        link, name = path.split('/')
        found[link, f'sysfs {name}'] = value
    # Each link has its own QPN and index, whichever driver made it.
    return {key: re.sub(r'^(\w\w):\w\w:\w\w:\w\w(?=(:\w\w){16}$)', r'\1', str(value))
            for key, value in found.items() if not re.search('ifindex|iflink|uevent', key[1])}


first, second = map(Path, sys.argv[1:])
examples = {}
for step in sorted(first.glob('*.command')):
    states = state(step), state(second / step.name)
    for key in sorted(states[0].keys() | states[1].keys(), key=str):
        values = [found.get(key) for found in states]
        if values[0] != values[1]:
            examples.setdefault(key[1], f'{key[0]} has {values} after {step.read_text().strip()}')
for key, example in sorted(examples.items()):
    print(key, example, sep='\t')
