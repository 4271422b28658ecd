stuck-upgrade:
  release: 4
  page: The upgrade to 4.20.3 began 9 hours ago, and has not ended
  story:
    - ago: {days: 2}
      poddisruptionbudgets:
        shop/storefront: {spec: {minAvailable: 3, selector: {matchLabels: {app: storefront}}}}
    - ago: {hours: 9}
      clusterversions: &upgrade
        version: {spec: {desiredUpdate: {version: 4.20.3}}}

paused-pool:
  release: 4
  page: The upgrade to 4.20.3 is failing, and no master has rebooted
  story:
    - ago: {days: 4}  # for a change freeze
      machineconfigpools:
        master: {spec: {paused: true}}
    - ago: {hours: 4}
      clusterversions: *upgrade
