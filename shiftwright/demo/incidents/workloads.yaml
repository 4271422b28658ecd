bad-image:
  release: 4
  page: The rollout of shop/storefront has not ended after 25 minutes
  images:
    images.example/shop/storefront:2.51: {missing: true}
  story:
    - ago: {minutes: 25}
      deployments:
        shop/storefront:
          pod:
            containers:
              - {name: storefront, image: images.example/shop/storefront:2.51, resources: {requests: {cpu: 200m, memory: 256Mi}}}

crash-loop:
  release: 4
  page: A pod of shop/checkout has been restarting for 18 minutes
  images:
    images.example/shop/checkout:2.0:
      exit_code: 1
      log:
        - "%Y-%m-%dT%H:%M:%SZ INFO  [main] checkout 2.0 is starting"
        - "%Y-%m-%dT%H:%M:%SZ INFO  [orders] connected to the database"
        - "%Y-%m-%dT%H:%M:%SZ FATAL [payments] the required setting PAYMENT_GATEWAY_URL is not set"
  story:
    - ago: {minutes: 18}
      deployments:
        shop/checkout:
          pod:
            containers:
              - {name: checkout, image: images.example/shop/checkout:2.0, resources: {requests: {cpu: 250m, memory: 512Mi}}}

out-of-memory:
  release: 4
  page: The shop has been down for 16 minutes, since a change to save costs
  images:
    images.example/shop/storefront:2.14:
      mebibytes: 210
      log:
        - "%Y-%m-%dT%H:%M:%SZ INFO  [main] storefront 2.14 is starting"
        - "%Y-%m-%dT%H:%M:%SZ INFO  [catalog] loading 48210 products into the cache"
  story:
    - ago: {minutes: 16}  # with Recreate, no old pod stays to serve
      deployments:
        shop/storefront:
          spec: {strategy: {type: Recreate}}
          pod:
            containers:
              - name: storefront
                image: images.example/shop/storefront:2.14
                resources: {requests: {cpu: 200m, memory: 128Mi}, limits: {memory: 128Mi}}
