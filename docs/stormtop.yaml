# A sample for `stormtop --config`. Every key is optional, a flag overrides it,
# and paths are relative to this file.

interval: 1s

hints:
  client_timeout: 60s # how long callers wait for one attempt
  client_attempts: 3 # attempts per call, the first included
  slots: 256 # requests that one engine runs at once

# The model that each of a proxy's clusters or backends leads to.
routes:
  llm_cluster: qwen3-8b

# The proxy's access log, as --log, --caller and --log-format.
log:
  path: /var/log/envoy/access.log
  caller: user-agent

targets:
  - localhost:8000

  - name: gpu-2
    url: https://gpu-2.example.com:8000
    authorization:
      credentials_file: token
    tls_config:
      ca_file: ca.crt
      cert_file: client.crt
      key_file: client.key

  - name: gateway
    url: localhost:4000
    bearer_token_env: LITELLM_KEY

  - name: lb
    url: lb.example.com:8404/stats;csv
    basic_auth:
      username: stats
      password_file: haproxy-password

# Used by `stormtop import`, and by the other commands when there are no
# targets above or when --prometheus, --select or --tenant is given.
prometheus:
  url: https://mimir.example.com/prometheus
  select: '{namespace="llm"}'
  tenant: ml
  authorization:
    credentials_file: token
