kind: MasterConfig
apiVersion: v1
servingInfo:
  bindAddress: 0.0.0.0:8443
