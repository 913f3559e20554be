package page

import (
	"errors"
	"fmt"
	"strings"
)

// StubStatusStart begins nginx's status page.
const StubStatusStart = "Active connections:"

// stubStatusAsText rewrites stub_status as the nginx exporter's page, so that one dialect reads both.
func stubStatusAsText(body []byte) ([]byte, error) {
	const form = StubStatusStart + " %d server accepts handled requests %d %d %d Reading: %d Writing: %d Waiting: %d"
	var active, accepted, handled, requests, reading, writing, waiting int64
	words := strings.Join(strings.Fields(string(body)), " ")
	if _, err := fmt.Sscanf(words, form, &active, &accepted, &handled, &requests, &reading, &writing, &waiting); err != nil {
		return nil, errors.New("a cut or damaged nginx stub_status page")
	}
	return fmt.Appendf(nil, `nginx_connections_active %d
nginx_connections_accepted %d
nginx_connections_handled %d
nginx_http_requests_total %d
nginx_connections_reading %d
nginx_connections_writing %d
nginx_connections_waiting %d
`, active, accepted, handled, requests, reading, writing, waiting), nil
}
