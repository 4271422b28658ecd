version: 1
id: raise-loglevel
title: Raise a log level
description: |
  Raise a 3.x daemon's --loglevel while you reproduce a fault.

  The daemon restarts twice; on a single master the API goes down with it. The detailed log is saved
  with the run before the second restart. Level 6 and above logs requests, and 8 their bodies.

  From 3.10 on, the masters are static pods, whose level is `DEBUG_LOGLEVEL` in
  `/etc/origin/master/master.env`. There this runbook serves the node service only.
openshift: 3
inputs:
  host:
    description: The host
    pick: hosts
  unit:
    description: The daemon, by the name of its file in /etc/sysconfig
    default: atomic-openshift-node
    pattern: (atomic-openshift|origin|openshift)-(node|master|master-api|master-controllers)
  level:
    type: integer
    description: The level; 2 is usual, and 4 is for debugging
    default: 4
    minimum: 0
    maximum: 10
  put_back:
    type: boolean
    description: Wait for you, then put it back. With false, undo puts it back
    default: true
steps:
  - title: Set the level of ${unit} to ${level}
    do:
      edit: /etc/sysconfig/${unit}
      host: ${host}
      flags:
        --loglevel: ${level}
      set:
        DEBUG_LOGLEVEL: ${level}
      add: false
  - title: Restart ${unit}
    do:
      restart: ${unit}
      host: ${host}
  - title: Reproduce the fault
    when: put_back
    instructions: Follow the log in the unit pane, or on the host with `journalctl -f -u ${unit}`.
  - title: Put the level of ${unit} back
    when: put_back
    do:
      restore: /etc/sysconfig/${unit}
      host: ${host}
  - title: Restart ${unit} at its usual level
    when: put_back
    do:
      restart: ${unit}
      host: ${host}
