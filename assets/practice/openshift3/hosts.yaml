user: root

inventory: |
  [OSEv3:children]
  masters
  etcd
  nodes

  [OSEv3:vars]
  ansible_user=root
  openshift_deployment_type=openshift-enterprise
  openshift_release=v3.6
  osm_default_node_selector=region=primary

  [masters]
  master1.practice.example

  [etcd]
  master1.practice.example

  [nodes]
  master1.practice.example openshift_node_labels="{'region': 'masters', 'openshift-infra': 'apiserver'}"
  infra1.practice.example openshift_node_labels="{'region': 'infra'}"
  node[1:2].practice.example openshift_node_labels="{'region': 'primary'}"

# They answer SSH, and belong to neither the inventory nor the cluster.
spares:
  node3.practice.example: 192.0.2.33
  master2.practice.example: 192.0.2.11

profiles:
  bare: {systemd: 219, units: {}, files: {}}

  other: &node
    systemd: 219
    units:
      docker.service: &docker
        properties:
          Description: Docker Application Container Engine
          FragmentPath: /usr/lib/systemd/system/docker.service
          Type: notify
          Restart: on-abnormal
          EnvironmentFile: /etc/sysconfig/docker
          ExecStart: /usr/bin/dockerd-current $OPTIONS
        log: ['time="%Y-%m-%dT%H:%M:%SZ" level=info msg="API listen on /var/run/docker.sock"']
      openvswitch.service: &openvswitch
        properties:
          Description: Open vSwitch
          FragmentPath: /usr/lib/systemd/system/openvswitch.service
          Type: forking
          Restart: "no"
          ExecStart: /usr/share/openvswitch/scripts/ovs-ctl start
        log: [Starting ovs-vswitchd]
      dnsmasq.service: &dnsmasq
        properties:
          Description: DNS caching server
          FragmentPath: /usr/lib/systemd/system/dnsmasq.service
          Type: simple
          Restart: "no"
          ExecStart: /usr/sbin/dnsmasq -k
        log: ["started, version 2.76 cachesize 10000"]
      atomic-openshift-node.service: &node-unit
        is_kubelet: true
        port: 10250
        properties:
          Description: OpenShift Node
          FragmentPath: /etc/systemd/system/atomic-openshift-node.service
          Type: notify
          Restart: "no"
          After: docker.service openvswitch.service dnsmasq.service
          Requires: dnsmasq.service
          Wants: docker.service openvswitch.service
          WorkingDirectory: /var/lib/origin
          EnvironmentFile: /etc/sysconfig/atomic-openshift-node
          ExecStart: /usr/bin/openshift start node --images=${IMAGES} --config=${CONFIG_FILE} $OPTIONS
        log:
          - "I%m%d %H:%M:%S.201733 start_node.go:345] Starting node HOST_NAME (v3.6.173.0.49)"
          - "I%m%d %H:%M:%S.954120 kubelet_node_status.go:80] Successfully registered node HOST_NAME"
        usage:
          - "Usage:"
          - "  openshift start node [options]"
          - "Options:"
          - '  --config="": Path of the node configuration file.'
          - '  --hostname="HOST_NAME": The name under which the node registers.'
          - '  --images="openshift3/ose-${component}:${version}": The pattern of component image names.'
          - '  --kubeconfig="": Path of the credentials for the API server.'
          - "  --latest-images=false: Prefer the newest images to those of this release."
          - "  --listen=https://0.0.0.0:8443: Where to accept connections."
          - '  --network-plugin="": The plugin that sets up pod networking.'
          - '  --volume-dir="openshift.local.volumes": Where volumes are kept.'
          - "Global Options:"
          - "  -h, --help=false: help for node"
          - "  --loglevel=0: How much to log, from 0 to 5"
    files: &node-files
      /etc/sysconfig/docker: "OPTIONS='--selinux-enabled --log-driver=journald'\n"
      /etc/sysconfig/atomic-openshift-node: |
        OPTIONS="--loglevel=2"
        IMAGES=images.example/ose-${component}:${version}
        CONFIG_FILE=/etc/origin/node/node-config.yaml
      /etc/origin/node/node-config.yaml: |
        apiVersion: v1
        kind: NodeConfig
        nodeName: HOST_NAME
        servingInfo:
          bindAddress: 0.0.0.0:10250
        networkConfig:
          networkPluginName: redhat/openshift-ovs-subnet
        volumeDirectory: /var/lib/origin/openshift.local.volumes

  # An old installer appended a flag that `start node` does not have, and never enabled the unit.
  node2.practice.example:
    <<: *node
    disabled: [atomic-openshift-node.service]
    files:
      <<: *node-files
      /etc/sysconfig/atomic-openshift-node: |
        # Written by the installer.
        OPTIONS="--master=https://master1.practice.example:8443 --loglevel=4"
        IMAGES=images.example/ose-${component}:${version}
        CONFIG_FILE=/etc/origin/node/node-config.yaml

  master1.practice.example:
    <<: *node
    authorities: [/etc/origin/master/ca.crt, /etc/etcd/ca.crt]
    certificates: [/etc/origin/master/master.server.crt, /etc/etcd/peer.crt]
    units:
      etcd.service:
        port: 2379
        properties:
          Description: Etcd Server
          FragmentPath: /usr/lib/systemd/system/etcd.service
          Type: notify
          Restart: on-failure
          WorkingDirectory: /var/lib/etcd
          EnvironmentFile: /etc/etcd/etcd.conf
          ExecStart: /usr/bin/etcd --name=${ETCD_NAME} --data-dir=${ETCD_DATA_DIR} --listen-client-urls=${ETCD_LISTEN_CLIENT_URLS}
        log: ["etcd Version: 3.2.1", ready to serve client requests]
      atomic-openshift-master.service:
        port: 8443
        properties:
          Description: Atomic OpenShift Master
          FragmentPath: /usr/lib/systemd/system/atomic-openshift-master.service
          Type: notify
          Restart: always
          After: etcd.service
          Before: atomic-openshift-node.service
          WorkingDirectory: /var/lib/origin
          EnvironmentFile: /etc/sysconfig/atomic-openshift-master
          ExecStart: /usr/bin/openshift start master --config=${CONFIG_FILE} $OPTIONS
        log:
          - "I%m%d %H:%M:%S.412007 start_master.go:430] Starting master on 0.0.0.0:8443 (v3.6.173.0.49)"
          - "I%m%d %H:%M:%S.980311 start_master.go:745] Started Origin Controllers"
      docker.service: *docker
      openvswitch.service: *openvswitch
      dnsmasq.service: *dnsmasq
      atomic-openshift-node.service: *node-unit
    files:
      <<: *node-files
      /etc/ansible/facts.d/openshift.fact: |
        {"common": {"deployment_type": "openshift-enterprise"}, "master": {"ha": false, "embedded_etcd": false}}
      /etc/origin/master/ca.key: &nothing "Only its name is played.\n"
      /etc/origin/master/ca.serial.txt: "1A\n"
      /etc/etcd/peer.key: *nothing
      /usr/bin/etcdctl: *nothing
      /var/lib/etcd/member/snap/db: *nothing
      /var/tmp/README: *nothing
      /etc/etcd/etcd.conf: |
        ETCD_NAME=HOST_NAME
        ETCD_DATA_DIR=/var/lib/etcd/
        ETCD_LISTEN_CLIENT_URLS=https://192.0.2.10:2379
        ETCD_ADVERTISE_CLIENT_URLS=https://192.0.2.10:2379
      /etc/sysconfig/atomic-openshift-master: |
        OPTIONS=--loglevel=2
        CONFIG_FILE=/etc/origin/master/master-config.yaml
      /etc/origin/master/master-config.yaml: |
        apiVersion: v1
        kind: MasterConfig
        masterPublicURL: https://HOST_NAME:8443
        servingInfo:
          bindAddress: 0.0.0.0:8443
          maxRequestsInFlight: 500
        etcdClientInfo:
          urls: [https://HOST_NAME:2379]
        kubernetesMasterConfig:
          masterCount: 1
          apiServerArguments:
            storage-backend: [etcd3]
        projectConfig:
          defaultNodeSelector: region=primary
