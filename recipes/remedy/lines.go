package remedy

// Lines are what to add to a proxy's configuration ahead of an incident. The source of switches
// recognises them by their file names and keys. They must leave what is there alone: HAProxy has one
// stick table for a frontend, and a level of nginx that sets a directive inherits none of that name.
type Lines struct{ Log, Switches string }

// NewestFirstLine gives a later second a better class, while a switch is on. The classes begin again every 4,000 s,
// which serves those who have waited longest once, and then the newest again.
const NewestFirstLine = "http-request set-priority-class date,mod(4000),neg,add(2000) if { str(newest) -m str -f /etc/haproxy/off.acl }"

// LinesOf is zero for a product that has no switches.
func LinesOf(product string) Lines { return linesOf[product] }

var linesOf = map[string]Lines{
	"Envoy": {
		Log: `# At the end of the access log's format string
retry=%REQ(X-STAINLESS-RETRY-COUNT)% timeout=%REQ(X-STAINLESS-READ-TIMEOUT?X-STAINLESS-TIMEOUT)%`,
		Switches: `# At the top level
layered_runtime: {layers: [{name: admin, admin_layer: {}}]}
# In the HTTP connection manager
local_reply_config:
  mappers:
  - filter: {response_flag_filter: {flags: [FI, UO]}}
    headers_to_add: [{header: {key: x-should-retry, value: "false"}}]
# In its http_filters, in this order and ahead of the router
- name: resends
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
    abort: {http_status: 429, percentage: {numerator: 0}}
    abort_percent_runtime: refuse.resends
    headers: [{name: x-stainless-retry-count, range_match: {start: 1, end: 1000}}]
- name: caller
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
    mutations:
      request_mutations:
      - append:
          append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header: {key: x-envoy-downstream-service-cluster, value: "%REQ(user-agent)%.%REQ(x-stainless-retry-count)%"}
- name: refuse
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
    abort: {http_status: 429, percentage: {numerator: 0}}`,
	},
	"HAProxy": {
		Log: `# In the frontend, ahead of other rules and captures; its log must be httplog, or have %hr
http-request capture req.fhdr(user-agent) len 128
http-request capture req.hdr(x-stainless-retry-count) len 4
http-request capture req.hdr(x-stainless-read-timeout) len 8
http-request capture req.hdr(content-length) len 10`,
		Switches: `# First install socat, and: touch /etc/haproxy/share.map /etc/haproxy/resends.acl /etc/haproxy/off.acl
# In global
stats socket /run/haproxy/admin.sock level admin
# In the frontend
http-request set-var(txn.stormtop_share) req.fhdr(user-agent),map_str_int(/etc/haproxy/share.map,100)
acl stormtop_refused rand(100),sub(txn.stormtop_share) ge 0
acl stormtop_listed req.fhdr(user-agent) -f /etc/haproxy/resends.acl
acl stormtop_listed str(resends) -m str -f /etc/haproxy/off.acl
acl stormtop_resend req.hdr_val(x-stainless-retry-count) gt 0
http-request return status 429 content-type text/plain string refused hdr x-should-retry false if stormtop_refused || stormtop_listed stormtop_resend
# In the backend
http-request disable-l7-retry if { str(retries) -m str -f /etc/haproxy/off.acl }
` + NewestFirstLine,
	},
	"nginx": {
		Log: `# In http; then name the format callers in access_log
log_format callers '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" '
  'end=$msec took=$request_time done=$request_completion size=$content_length retry=$http_x_stainless_retry_count timeout=$http_x_stainless_read_timeout';`,
		Switches: `# First: touch /etc/nginx/capped.map /etc/nginx/resends.map
# In http, ahead of other maps; leave out the first line if it has one like it
map_hash_bucket_size 256;
map $http_user_agent $stormtop_capped { include /etc/nginx/capped.map; }
map $http_user_agent $stormtop_listed { include /etc/nginx/resends.map; }
map $stormtop_listed:$http_x_stainless_retry_count:$stormtop_capped $stormtop_refused { ~^1:[1-9] 1; ~^[^:]*:[^:]*:. 1; }
# In the location
if ($stormtop_refused) { add_header x-should-retry false always; return 429; }`,
	},
}
