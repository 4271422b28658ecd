user: core

inventory: |
  # OpenShift 4 needs no inventory. This one only says which hosts to reach, and as whom.
  [OSEv3:children]
  masters
  nodes

  [masters]
  MASTER_NAMES

  [nodes]
  NODE_NAMES

  [OSEv3:vars]
  openshift_deployment_type=openshift-enterprise
  openshift_master_cluster_hostname=api.practice.example
  ansible_user=core
  ansible_become=true

profiles:
  other: &node
    systemd: 252
    units:
      crio.service:
        properties:
          Description: Container Runtime Interface for OCI (CRI-O)
          FragmentPath: /usr/lib/systemd/system/crio.service
          Type: notify
          Restart: on-abnormal
          Before: kubelet.service
          EnvironmentFile: /etc/sysconfig/crio
          ExecStart: /usr/bin/crio $CRIO_CONFIG_OPTIONS
        log:
          - 'time="%Y-%m-%dT%H:%M:%SZ" level=info msg="Starting CRI-O, version: 1.33.5"'
          - 'time="%Y-%m-%dT%H:%M:%SZ" level=info msg="Serving metrics on 127.0.0.1:9537 via HTTP"'
      kubelet.service:
        is_kubelet: true
        port: 10248
        properties:
          Description: Kubernetes Kubelet
          FragmentPath: /etc/systemd/system/kubelet.service
          Type: notify
          Restart: always
          After: crio.service
          Requires: crio.service
          EnvironmentFile: /etc/kubernetes/kubelet-env
          ExecStart: /usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf --v=${KUBELET_LOG_LEVEL}
        log:
          - 'I%m%d %H:%M:%S.120334 server.go:530] "Kubelet version" kubeletVersion="v1.33.5"'
          - 'I%m%d %H:%M:%S.871210 kubelet_node_status.go:78] "Successfully registered node" node="HOST_NAME"'
    files: &node-files
      /etc/sysconfig/crio: "CRIO_CONFIG_OPTIONS=\n"
      /etc/kubernetes/kubelet-env: "KUBELET_LOG_LEVEL=2\n"
      /etc/kubernetes/kubelet.conf: |
        apiVersion: kubelet.config.k8s.io/v1beta1
        kind: KubeletConfiguration
        maxPods: 250
        rotateCertificates: true
        serverTLSBootstrap: true
      /etc/machine-config-daemon/currentconfig: |
        {"kind": "MachineConfig", "apiVersion": "machineconfiguration.openshift.io/v1", "spec": {"config": {
          "ignition": {"version": "3.5.0"},
          "storage": {"files": [{"path": "/etc/kubernetes/kubelet.conf", "mode": 420, "overwrite": true, "contents": {
            "source": "data:,apiVersion%3A%20kubelet.config.k8s.io%2Fv1beta1%0Akind%3A%20KubeletConfiguration%0AmaxPods%3A%20250%0ArotateCertificates%3A%20true%0AserverTLSBootstrap%3A%20true%0A"
          }}]}
        }}}

  master:
    <<: *node
    authorities: [/etc/kubernetes/ca.crt]
    files:
      <<: *node-files
      /usr/local/bin/cluster-backup.sh: &nothing "Only its name is played.\n"
      /usr/local/bin/disable-etcd.sh: *nothing
      /var/lib/etcd/member/snap/db: *nothing
      /var/tmp/README: *nothing
