package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/callerlog"
	"stormtop/sources/config"
	"stormtop/sources/input"
	"stormtop/sources/sockets"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// A resend is matched by how soon it follows a close, which slower looks would blur.
const slowestSocketLook = 2 * time.Second

// usualLogs are tried when no log is given. Tests replace them, through the linker too.
var usualLogs = "/var/log/envoy/*.log /var/log/nginx/*access*.log /var/log/haproxy.log /var/log/haproxy/*.log"

// logFlags say how to read an access log, saved or live.
type logFlags struct{ accesslog.Options }

func (f *logFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	if flags.Lookup("log-format") != nil {
		return // the command takes both files and addresses
	}
	flags.StringVar(&f.Format, "log-format", "", "the access log's format `STRING`, from the proxy's configuration, if it is not a usual one")
	flags.StringVar(&f.Caller, "caller", "", "the log's `FIELD` or header that names a caller, or address (default user-agent)")
}

func (f *logFlags) validate() error {
	_, err := accesslog.NewParser(f.Options)
	return err
}

// A onePath is a flag that refuses a second value, where the usual kind would drop the first.
type onePath string

func (p *onePath) String() string { return string(*p) }
func (p *onePath) Type() string   { return "string" }

func (p *onePath) Set(path string) error {
	if *p != "" && string(*p) != path {
		return errors.New("one log can be followed; for several, run: tail -qF A B | stormtop --log -")
	}
	*p = onePath(path)
	return nil
}

// openCallers adds what shows the callers to a session: the log that was named, or else one on this machine, or else its sockets.
func (l *liveFlags) openCallers(s *session, conf config.Config) (err error) {
	path := cmp.Or(string(l.logPath), conf.Log.Path)
	options := logFlags{accesslog.Options{Format: cmp.Or(l.log.Format, conf.Log.Format), Caller: cmp.Or(l.log.Caller, conf.Log.Caller)}}
	s.caller = options.Caller
	if l.noCallers && l.logPath != "" {
		return errors.New("give either --log or --no-callers, not both")
	}
	if err := options.validate(); err != nil || l.noCallers {
		return err
	}
	s.logPast = min(l.history, input.LongestLogPast)
	if path == "" {
		l.findCallers(s, options.Options)
		return nil
	}
	switch {
	case s.fleet != nil:
		return errors.New("a log cannot be followed beside a Prometheus; give the engines' addresses, or import the fleet and name the log to report")
	case path == "-" && term.IsTerminal(int(os.Stdin.Fd())):
		return errors.New("--log - reads a pipe, as in: kubectl logs -f POD | stormtop --log - URL")
	}
	s.log, err = callerlog.Open(path, options.Options, s.clock.Now)
	return err
}

func (l *liveFlags) findCallers(s *session, options accesslog.Options) {
	var urls []string
	for _, source := range s.pages {
		urls = append(urls, source.Name())
	}
	ports := sockets.LocalPorts(urls)
	if len(ports) == 0 {
		return // this machine's callers are another service's
	}
	found, locked := callerlog.Find(strings.Fields(usualLogs), options, time.Now())
	if found != nil {
		if log, err := callerlog.Open(found[0], options, s.clock.Now); err == nil {
			if s.log, s.logWasFound = log, true; len(found) > 1 {
				s.remarks = append(s.remarks, fmt.Sprintf("Callers come from %q alone, though %q shows some too. Choose with --log.", found[0], found[1]))
			}
			return
		}
	}
	if locked != "" {
		s.remarks = append(s.remarks, fmt.Sprintf("%q may show the callers, but this user cannot read it. Try: sudo tail -F %[1]q | %s --log -", locked, l.commandPath()))
	}
	unseen := fmt.Errorf("that needs an --interval of %s at most", slowestSocketLook)
	if s.interval <= slowestSocketLook {
		s.sockets, unseen = sockets.Open(ports)
	}
	if unseen != nil && (s.sockets == nil || slices.ContainsFunc(ports, answers)) { // an engine that is still starting will listen here
		s.remarks = append(s.remarks, fmt.Sprintf("Callers cannot be seen in the sockets: %v. Give the proxy's access log with --log.", unseen))
	}
}

func answers(port uint16) bool {
	connection, err := net.DialTimeout("tcp", fmt.Sprint("localhost:", port), 100*time.Millisecond)
	if err == nil {
		connection.Close()
	}
	return err == nil
}

// remark says what a session could not open.
func (s *session) remark(w io.Writer) {
	for _, text := range s.remarks {
		fmt.Fprintln(w, "stormtop:", text)
	}
}
