# What containers log, by container name. Each line is a strftime format.
other:
  - "I%m%d %H:%M:%S.104211       1 reflector.go:430] Caches populated"
  - "I%m%d %H:%M:%S.310877       1 controller.go:118] Sync finished in 12ms"
  - "I%m%d %H:%M:%S.552039       1 healthz.go:280] Health check passed"
storefront:
  - '10.128.2.9 - - [%d/%b/%Y:%H:%M:%S +0000] "GET / HTTP/1.1" 200 5120'
  - '10.128.4.3 - - [%d/%b/%Y:%H:%M:%S +0000] "GET /catalog?page=2 HTTP/1.1" 200 18344'
  - '10.128.2.9 - - [%d/%b/%Y:%H:%M:%S +0000] "POST /basket HTTP/1.1" 201 87'
  - '10.128.4.3 - - [%d/%b/%Y:%H:%M:%S +0000] "GET /favicon.ico HTTP/1.1" 404 153'
checkout:
  - '%Y-%m-%dT%H:%M:%SZ INFO  [orders] order accepted items=3 total=41.90'
  - '%Y-%m-%dT%H:%M:%SZ INFO  [payments] authorised in 212ms'
  - '%Y-%m-%dT%H:%M:%SZ WARN  [stock] slow answer from warehouse, 1.4s'
postgresql:
  - "%Y-%m-%d %H:%M:%S UTC [27] LOG:  checkpoint starting: time"
  - "%Y-%m-%d %H:%M:%S UTC [27] LOG:  checkpoint complete: wrote 14 buffers"
registry:
  - 'time="%Y-%m-%dT%H:%M:%SZ" level=info msg=response http.request.uri=/healthz http.response.status=200'
  - 'time="%Y-%m-%dT%H:%M:%SZ" level=info msg="authorized request" vars.name=shop/storefront'
router:
  - 'I%m%d %H:%M:%S.220145       1 router.go:669] "msg"="router reloaded" "logger"="template"'
  - 'I%m%d %H:%M:%S.731502       1 healthz.go:255] backend-http check passed'
prometheus:
  - 'time=%Y-%m-%dT%H:%M:%SZ level=INFO msg="Head GC completed" component=tsdb duration=41ms'
  - 'time=%Y-%m-%dT%H:%M:%SZ level=INFO msg="WAL checkpoint complete" component=tsdb'
