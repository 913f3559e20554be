package switches

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"stormtop/metrics"
)

type haproxy struct {
	process
	header, socket            string
	resends, caps             string // the files that list callers
	ownRetries, allResendsOff string // the files in which a word turns something off
	newest                    string // and the one in which a word turns the queue round
	dynamic                   bool   // with minconn a cap may not hold, and its undo may change minconn too
}

func (h *haproxy) configure(context.Context) error {
	_, text, err := h.config("haproxy", "-f", "/etc/haproxy/haproxy.cfg", "bind")
	h.socket = firstMatch(`\bstats\s+socket\s+(?:unix@)?(/\S+)[^\n]*\blevel\s+admin\b`, text)
	h.resends = firstMatch(`\(`+h.header+`\)\s+-f\s+(\S*resends\.acl)`, text)
	h.caps = firstMatch(`\(`+h.header+`\),map_str_int\((\S*(?:caps|share)\.map),`, text)
	h.ownRetries = firstMatch(`str\(retries\)\s+-m\s+str\s+-f\s+(\S+)`, text)
	h.allResendsOff = firstMatch(`str\(resends\)\s+-m\s+str\s+-f\s+(\S+)`, text)
	h.newest = firstMatch(`set-priority-class[^\n]*str\(newest\)\s+-m\s+str\s+-f\s+(\S+)`, text)
	h.dynamic = firstMatch(`\s(minconn)\s`, text) != ""
	return err
}

func (h *haproxy) read(ctx context.Context) (all []metrics.Switch, err error) {
	if h.socket == "" {
		return nil, nil
	}
	servers, err := h.show(ctx, "stat -1 4 -1")
	if err != nil {
		return nil, err
	}
	for _, list := range []struct {
		kind             metrics.SwitchKind
		what, file, word string
	}{
		{metrics.OwnRetriesOff, "acl", h.ownRetries, "retries"},
		{metrics.AllResends, "acl", h.allResendsOff, "resends"},
		{metrics.NewestFirst, "acl", h.newest, "newest"},
		{metrics.CallerResends, "acl", h.resends, ""},
		{metrics.CallerCalls, "map", h.caps, ""},
	} {
		switch entries, loaded, err := h.entries(ctx, list.what, list.file); {
		case err != nil:
			return nil, err
		case loaded && list.word != "":
			all = append(all, found(list.kind, h.socket, list.file, slices.Contains(entries, list.word)))
		case loaded:
			all = append(all, listing(list.kind, h.socket, list.file, entries)...)
		}
	}
	if h.dynamic {
		return all, nil
	}
	return append(all, h.serverCaps(servers)...), nil
}

// entries are the keys of an ACL or a map. One that is in the file may not be loaded yet.
func (h *haproxy) entries(ctx context.Context, what, file string) (keys []string, loaded bool, err error) {
	if file == "" || strings.ContainsAny(file, `;\`) { // which would start another command
		return nil, false, nil
	}
	text, err := h.show(ctx, what+" "+file)
	for line := range strings.Lines(strings.TrimSpace(text)) {
		id, key, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(id, "0x") {
			return nil, false, err
		}
		if value := strings.LastIndexByte(key, ' '); what == "map" && value >= 0 {
			key = key[:value]
		}
		keys = append(keys, key)
	}
	return keys, true, err
}

func (h *haproxy) serverCaps(stat string) (all []metrics.Switch) {
	const backend, server, limit, status, weight, backup = 0, 1, 6, 17, 18, 20 // columns, whose order HAProxy keeps
	working := map[string]bool{}                                               // the backends that have a server at work
	for _, backups := range []string{"0", "1"} {
		for line := range strings.Lines(stat) {
			row := strings.Split(line, ",")
			if len(row) <= backup || row[backup] != backups {
				continue
			}
			s := found(metrics.InFlightCap, h.socket, row[server], false)
			s.Route, s.Value = row[backend], number(strings.TrimLeft(row[limit], "0"))
			up := strings.HasPrefix(row[status], "UP") || row[status] == "no check"
			s.Setting, s.Idle = s.Value, !up || row[weight] == "0" || backups == "1" && working[s.Route]
			working[s.Route], all = working[s.Route] || !s.Idle, append(all, s)
		}
	}
	return all
}

// show is the only way to the socket, so nothing else can be sent.
func (h *haproxy) show(ctx context.Context, what string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", h.socket)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "show "+what+"\n"); err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(conn, longestText))
	if ctx.Err() != nil {
		err = errors.New(h.socket + " does not answer in time")
	}
	return string(text), err
}
