// Package accesslog reads the access logs of proxies and engines.
package accesslog

import "time"

// A Line is what is kept of one ended request. Its texts come from callers, and
// may share memory with the input: clone what must outlive the next line.
type Line struct {
	Product    string    // such as "Envoy"
	Start, End time.Time // Start is zero if the log has no duration
	Coarse     bool      // the times are in whole seconds
	Zoneless   bool      // they were taken to be in this machine's zone

	Caller   string // the user agent, or the field that the user named; may be empty, or hold a secret
	StandsIn bool   // Caller is the user agent, for lack of that field
	Address  string // without its port; may be empty
	Path     string // without its query
	Size     int64  // of the request, in bytes; negative if it is not logged

	Status  int
	Left    bool // the caller closed before the end
	Cut     bool // the answer broke off or never came, whatever its status
	Refused bool // the proxy answered by itself, and sent nothing upstream

	HasRetry bool    // the log has a place for the SDK's count
	Guessed  bool    // only that place says what the number is
	Retry    int     // the SDK's count, from 0; negative if it is not logged or not sent
	Timeout  float64 // the SDK's, in seconds; zero likewise
}
