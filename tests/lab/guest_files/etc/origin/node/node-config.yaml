kind: NodeConfig
apiVersion: v1
volumeDirectory: /var/lib/origin/openshift.local.volumes
